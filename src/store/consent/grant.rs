//! Grant records.

use jiff::Timestamp;
use serde::Serialize;

use crate::pattern::Pattern;
use crate::secret::random_hex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Until it expires or is revoked.
    Perpetual,
    Session,
    Once,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Once, Self::Session, Self::Perpetual];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Once => "once",
            Self::Session => "session",
            Self::Perpetual => "perpetual",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scope| scope.as_str() == name)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Grant {
    pub id: String,
    pub connector: String,
    /// `read` or `write`.
    pub class: String,
    pub scope: Scope,
    pub session: Option<String>,
    pub only: Option<Pattern>,
    /// The one operation that it covers, if it came from an approval.
    pub operation: Option<String>,
    /// Set by the store, like `expires`.
    pub created: Timestamp,
    pub expires: Option<Timestamp>,
}

impl Grant {
    /// A grant with a random id that covers every operation of `class`.
    pub fn new(connector: &str, class: &str, scope: Scope) -> Self {
        Self {
            id: random_hex(4),
            connector: connector.to_owned(),
            class: class.to_owned(),
            scope,
            session: None,
            only: None,
            operation: None,
            created: Timestamp::UNIX_EPOCH,
            expires: None,
        }
    }

    pub fn describe_coverage(&self) -> String {
        match self.only.as_ref().map(Pattern::as_str).or(self.operation.as_deref()) {
            Some(restriction) => format!("{} {restriction}", self.class),
            None => format!("any {}", self.class),
        }
    }
}

/// What consent is bound to, so that it doesn't apply to a connector of the same name with another server.
#[derive(Debug, Clone)]
pub struct ConnectorIdentity {
    pub name: String,
    /// A digest of the connector's kind and base URLs.
    pub destination: String,
    /// A digest of the address overrides and the extra CA for its hosts.
    pub network: String,
}

/// Selects the grants that one request may use.
pub struct GrantQuery<'a> {
    pub connector: &'a str,
    pub destination: &'a str,
    pub session: &'a str,
    /// Computes the request's `prefix_fingerprint`. That hashes the body, so it is called only if approvals exist.
    pub compute_prefix_fingerprint: &'a dyn Fn() -> String,
}

/// A grant or an approval that was deleted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Revocation {
    pub id: String,
    pub connector: String,
}
