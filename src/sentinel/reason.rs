//! Why a request may be sent.

use std::borrow::Cow;

use super::consent::UNLISTED_REASON;
use crate::config::EgressRule;
use crate::url::HostPattern;

pub enum AllowReason<'a> {
    /// An `allow` rule, or the default for the request's class.
    Rule(Cow<'static, str>),
    /// A grant or an approval.
    Consent(String),
    /// A ticket for a URL on another host.
    Transfer,
    /// A ticket for a later step of an upload.
    UploadContinuation,
    /// A ticket from an MCP result that was `input_required`.
    CallContinuation,
    Download,
    Egress(&'a EgressRule),
    Tunnel(&'a HostPattern),
    /// It is only asked with this reason, never sent.
    Unlisted,
    TokenExchange,
}

impl AllowReason<'_> {
    /// The `reason` of the audit record.
    pub fn format_text(&self) -> Cow<'_, str> {
        match self {
            Self::Rule(text) => Cow::Borrowed(text),
            Self::Consent(text) => text.into(),
            Self::Transfer => "a URL that the service handed out, reached without the credential".into(),
            Self::UploadContinuation => "it continues an upload that was allowed".into(),
            Self::CallContinuation => "it continues a tool call that was allowed".into(),
            Self::Download => "a download host, reached without the credential".into(),
            Self::Egress(rule) => format!("egress rule `{rule}`").into(),
            Self::Tunnel(rule) => format!("egress tunnel `{rule}`, not inspected").into(),
            Self::Unlisted => UNLISTED_REASON.into(),
            Self::TokenExchange => "muse's own OAuth request".into(),
        }
    }
}
