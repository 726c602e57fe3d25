//! What a response lets follow its request: a transfer URL, or the next step of an upload.

use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};

use super::operation::Operation;
use super::request::Request;
use super::violation::Violation;
use crate::catalog::Class;
use crate::url::Url;

/// What a later request has to match.
#[derive(Debug, PartialEq)]
pub enum Claim {
    /// A URL outside the connector's routes.
    Link(Url),
    /// A URL of the connector's own that takes an upload's bytes.
    Upload(Url),
    /// The completion of the file with this id.
    File(String),
    /// The digest of the continuation of an MCP call whose result was `input_required`.
    ToolCall(String),
}

/// How the URL of a [`Claim::Link`] is to be called.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub method: Method,
    pub authorization: Option<HeaderValue>,
}

#[derive(Debug, PartialEq)]
pub struct Ticket {
    pub claim: Claim,
    pub link: Option<Link>,
}

impl Ticket {
    pub(super) fn from_link(url: Url, link: Link) -> Self {
        Self { claim: Claim::Link(url), link: Some(link) }
    }
}

impl From<Claim> for Ticket {
    fn from(claim: Claim) -> Self {
        Self { claim, link: None }
    }
}

/// How to find the tickets in one kind of response.
pub struct TicketSource {
    pub matches_status: fn(StatusCode) -> bool,
    /// The whole body is read before the client gets any of it.
    pub needs_body: bool,
    pub find_tickets: fn(&Request, ResponseView) -> Result<Vec<Ticket>, Violation>,
}

/// A scrubbed response.
pub struct ResponseView<'a> {
    /// Of its request.
    pub class: Class,
    pub headers: &'a mut HeaderMap,
    /// Empty unless [`TicketSource::needs_body`].
    pub body: &'a [u8],
}

impl ResponseView<'_> {
    /// The URL in the header `name`, relative to the route of `request`.
    pub(super) fn get_url(&self, request: &Request, name: HeaderName) -> Option<Url> {
        request.route.base.follow(self.headers.get(name)?.to_str().ok()?).ok()
    }
}

/// A request that would continue an upload, if there is a ticket for each of its `claims`.
pub struct UploadStep {
    pub claims: Vec<Claim>,
    /// The step spends its tickets.
    pub is_single_use: bool,
    /// The first step and this one, where rules can tell them apart.
    pub operations: Option<[Operation; 2]>,
}
