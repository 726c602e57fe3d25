//! What muse has to know about one wire protocol.

use bytes::Bytes;
use http::{HeaderName, HeaderValue, Response, StatusCode};

use super::operation::Operation;
use super::request::{Body, Request, matches_all_forms};
use super::ticket::{TicketSource, UploadStep};
use super::violation::Violation;

/// Describes requests and responses. It decides nothing and does no I/O.
///
/// Every default suits an API whose method and path say what a request does.
pub trait Inspector: Sync {
    /// Where a client may present its surrogate.
    fn get_credential_location(&self) -> CredentialLocation {
        CredentialLocation::HeaderOrQuery
    }

    /// The response that makes a client which sent no Authorization header send one.
    fn render_challenge(&self, _request: &Request) -> Option<Response<Bytes>> {
        None
    }

    /// How many bytes of the body [`Self::strip_credentials`] needs.
    fn get_strip_limit(&self, _request: &Request) -> usize {
        0
    }

    /// The body prefix without the caller's credentials, or `None` if it is unchanged.
    fn strip_credentials(&self, _request: &Request, _body: Body, _is_own: SurrogateTest) -> StripResult {
        Ok(None)
    }

    /// How many bytes of the body [`Self::list_operations`] needs. `None` leaves that to the rules and the kind.
    fn get_body_limit(&self, _request: &Request) -> Option<usize> {
        None
    }

    /// The operations that the body names. `None` classifies the request by its method and path, or as GraphQL.
    fn list_operations(&self, _request: &Request, _body: Body) -> Option<Vec<Operation>> {
        None
    }

    /// Whether [`Self::list_operations`] always sets the fields that conditions see, so that nothing may replace them.
    fn supplies_fields(&self) -> bool {
        false
    }

    /// One line about `operation` for an approval. `None` uses the kind's `descriptions`.
    fn describe_operation(&self, _request: &Request, _body: Body, _operation: &Operation) -> Option<String> {
        None
    }

    /// Whether `operation`, which was made from the method and path, only reads.
    fn is_known_read(&self, request: &Request, operation: &Operation) -> bool {
        matches_all_forms(&request.connector.kind.reads, &operation.subject())
    }

    /// Whether the path is an operation's name, which every HTTP method runs.
    fn is_rpc(&self) -> bool {
        false
    }

    /// The name in the path, if [`Self::is_rpc`] and it is well formed.
    fn get_operation_name(&self, _request: &Request) -> Option<String> {
        None
    }

    /// Whether a request that wasn't understood could be one that mints a credential.
    fn may_hide_minting(&self, _request: &Request) -> bool {
        false
    }

    /// Whether the body consists of whole requests, which are classified in its place.
    fn has_nested_calls(&self) -> bool {
        false
    }

    /// Visits each nested request. The error says why one of them could leave the connector.
    fn visit_calls(&self, _request: &Request, _body: Body, _visit: CallVisitor) -> Result<(), &'static str> {
        Ok(())
    }

    /// How to find what the response lets follow, besides a redirect.
    fn get_ticket_source(&self, _request: &Request) -> Option<&'static TicketSource> {
        None
    }

    /// The tickets that would make the request a later step of an upload or of an MCP call.
    fn describe_upload_step(&self, _request: &Request, _body: Body) -> Option<UploadStep> {
        None
    }

    /// Whether responses are JSON, in which the kind's `response_secrets` are masked.
    fn has_secret_fields(&self) -> bool {
        false
    }

    /// A denial in a form that the protocol's clients display. `None` keeps muse's JSON error.
    fn render_denial(&self, _request: &Request, _body: Body, _denial: &DenialText) -> Option<RenderedDenial> {
        None
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CredentialLocation {
    Header,
    /// Also in one of the kind's `credential_fields` in the query.
    HeaderOrQuery,
    /// Also in such a field of the body.
    Anywhere,
}

/// Whether a header holds the surrogate of the request's own connector.
pub type SurrogateTest<'a> = &'a dyn Fn(&HeaderName, &HeaderValue) -> bool;
pub type StripResult = Result<Option<Vec<u8>>, Violation>;
pub type CallVisitor<'a> = &'a mut dyn FnMut(&Request, Body);

pub struct DenialText<'a> {
    pub operation: &'a str,
    pub reason: &'a str,
    pub advice: Option<String>,
}

impl DenialText<'_> {
    /// For a protocol whose errors have a single message.
    pub fn format_message(&self) -> String {
        let subject = if self.operation.is_empty() { "the request" } else { self.operation };
        let advice = self.advice.as_ref().map(|advice| format!("; {advice}")).unwrap_or_default();
        format!("muse refused {subject}: {}{advice}", self.reason)
    }
}

pub struct RenderedDenial {
    /// Replaces the denial's own status.
    pub status: Option<StatusCode>,
    pub content_type: &'static str,
    pub body: Vec<u8>,
}
