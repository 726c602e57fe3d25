//! Why a request got no response from its service.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::{AllowEntry, AllowList, format_allow_commands};
use crate::connector::{Connector, Route};
use crate::error::{Error, Exit};
use crate::protocol::Violation;

/// The `error` field and the `Muse-Error` header.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Denied,
    ApprovalNeeded,
    NotEnrolled,
    RateLimited,
    /// The session's token is missing or wrong.
    Unauthorized,
    /// The service could not be reached, or its response could not be read. Trying again may help.
    Upstream,
    /// The service's certificate or encoding is unacceptable.
    BadUpstream,
    /// muse itself can't go on, as when the audit log is unwritable.
    Unavailable,
    Usage,
}

impl Code {
    pub fn exit(self) -> Exit {
        match self {
            Self::Denied | Self::RateLimited => Exit::DENIED,
            Self::ApprovalNeeded => Exit::APPROVAL_NEEDED,
            Self::Usage => Exit::USAGE,
            _ => Exit::FAILED,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Denial {
    pub code: Code,
    /// The cause, as the audit log has it.
    pub reason: String,
    pub detail: Box<Detail>,
}

#[derive(Debug, Clone, Default)]
pub struct Detail {
    /// What was refused, such as `POST slack.com/api/chat.postMessage`.
    pub request: Option<String>,
    pub help: Option<String>,
    pub approval: Option<String>,
    /// The entry that would allow it.
    pub suggestion: Option<AllowEntry>,
    pub retry_after: Option<Duration>,
}

/// Outside `sentinel` a denial can only report a failure: no public constructor takes a [`Code`].
impl Denial {
    pub(super) fn new(code: Code, reason: impl Into<String>) -> Self {
        Self { code, reason: reason.into(), detail: Box::default() }
    }

    pub(super) fn from_policy(reason: impl Into<String>) -> Self {
        Self::new(Code::Denied, reason)
    }

    /// For a request that can't be parsed or framed.
    pub fn from_malformed_request(reason: impl Into<String>) -> Self {
        Self::from_policy(reason)
    }

    pub fn from_usage_error(reason: impl Into<String>) -> Self {
        Self::new(Code::Usage, reason)
    }

    pub fn from_missing_login(reason: impl Into<String>) -> Self {
        Self::new(Code::Unauthorized, reason)
    }

    pub fn from_missing_credential(reason: impl Into<String>) -> Self {
        Self::new(Code::NotEnrolled, reason)
    }

    pub fn from_internal_error(reason: impl Into<String>) -> Self {
        Self::new(Code::Unavailable, reason)
    }

    /// For a failure that a retry may not repeat.
    pub fn from_upstream_error(reason: impl Into<String>) -> Self {
        Self::new(Code::Upstream, reason)
    }

    pub fn from_invalid_response(reason: impl Into<String>) -> Self {
        Self::new(Code::BadUpstream, reason)
    }

    /// For a name that resolved to an address outside the request's address policy.
    pub fn from_private_address(reason: String) -> Self {
        Self::from_policy(reason).help("if that address is meant, name it in muse.toml under `[network] resolve`")
    }

    pub fn from_spool_quota() -> Self {
        Self::from_policy("the request bodies that wait for a verdict or an approval would take over 8 GiB")
            .help("send less at once, or have the user allow it with a rule or answer those in `muse approvals`")
    }

    /// What a request in flight ends with, once its revalidation has failed with this denial.
    pub fn to_abort(&self) -> Self {
        Self::from_policy(format!("muse closed it: {}", self.reason))
    }

    pub(super) fn from_denied_approval(id: &str) -> Self {
        Self::from_policy(format!("approval {id} was denied, or has expired"))
    }

    pub(super) fn from_full_queue() -> Self {
        Self::from_policy("too many requests are waiting for approval already")
            .help("the user answers some with `muse approvals --watch`")
    }

    /// `location` is the header or field that holds it.
    pub(super) fn from_foreign_credential(location: &str) -> Self {
        Self::from_policy(format!("`{location}` holds a credential that is not this session's surrogate"))
            .help("send the surrogate from the connector's variable, in the Authorization header")
    }

    /// For a route that the connector's credential wasn't applied with.
    pub(super) fn from_withheld_route(connector: &Connector, route: &Route) -> Self {
        let name = connector.get_credential_name();
        Self::from_policy(format!("the credential of {name} was not applied for {}", route.base))
            .help(format!("to send it there too, the user runs `muse apply --rebind {name}`"))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.detail.help = Some(help.into());
        self
    }

    /// Names the line of `table` that would allow the request.
    pub(super) fn suggest_rule(mut self, table: &str, key: &str, entry: &str) -> Self {
        self.detail.suggestion = Some(AllowEntry { list: AllowList::from_key(table, key), text: entry.to_owned() });
        self
    }

    /// For a request whose approval `id` is still pending.
    pub(super) fn with_approval(mut self, id: String) -> Self {
        self.reason = format!("{} (approval {id})", self.reason);
        self.detail.help = Some(format!("the user runs `muse approve {id}`; then send the same request again"));
        self.detail.approval = Some(id);
        self
    }

    /// One sentence for whoever sent the request.
    pub fn format_message(&self) -> String {
        let Some(request) = &self.detail.request else { return self.reason.clone() };
        let what = match self.code {
            Code::ApprovalNeeded => "needs approval",
            Code::Denied | Code::RateLimited => "is refused",
            _ => "failed",
        };
        format!("{request} {what}: {}", self.reason)
    }

    pub fn format_advice(&self) -> Option<String> {
        self.detail.help.clone().or_else(|| {
            let entry = self.detail.suggestion.as_ref()?;
            let command = format_allow_commands([entry]).pop().map(|command| format!("runs `{command}`, or "));
            let (command, toml) = (command.unwrap_or_default(), entry.format_toml());
            Some(format!("to allow it, the user {command}adds this to muse.toml and runs `muse apply`:\n{toml}"))
        })
    }
}

impl From<Violation> for Denial {
    fn from(violation: Violation) -> Self {
        match violation {
            Violation::ForeignCredential(location) => Self::from_foreign_credential(&location),
            Violation::HiddenField(name) => Self::from_policy(format!("its body may hide a `{name}` field"))
                .help("send an uncompressed form or JSON object in UTF-8, of at most 4 MiB"),
            Violation::AliasedSecret(name) => {
                Self::from_policy(format!("`{name}` is a credential, and can't be masked under an alias"))
                    .help(format!("remove the alias from `{name}`, or the field from the query"))
            }
            Violation::ForeignUploadUrl(name) => {
                Self::from_policy(format!("the upload was directed to a URL outside {name}"))
            }
        }
    }
}

impl From<Error> for Denial {
    fn from(error: Error) -> Self {
        let code = match error.exit {
            Exit::USAGE => Code::Usage,
            Exit::DENIED => Code::Denied,
            Exit::APPROVAL_NEEDED => Code::ApprovalNeeded,
            _ => Code::Unavailable,
        };
        Self { code, reason: error.message, detail: Box::new(Detail { help: error.help, ..Detail::default() }) }
    }
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        Self { help: denial.format_advice(), ..Self::new(denial.code.exit(), denial.format_message()) }
    }
}
