//! A request as the inspectors see it.

use http::header::UPGRADE;
use http::{HeaderMap, Method};

use crate::connector::{Connector, Route};
use crate::pattern::{Fields, Pattern, Subject};
use crate::url::Url;

/// The most of a body that is parsed in memory. A scan has no such limit.
pub const MAX_BODY: usize = 4 << 20;

/// A request without its body.
#[derive(Clone)]
pub struct Head {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
}

impl Head {
    /// The request on one of a connector's routes.
    pub fn to_request<'a>(&'a self, connector: &'a Connector, route: &'a Route) -> Request<'a> {
        let Self { method, url, headers } = self;
        Request { connector, route, method, url, path: url.below(&route.base).unwrap_or(url.path()), headers }
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub connector: &'a Connector,
    pub route: &'a Route,
    pub method: &'a Method,
    pub url: &'a Url,
    /// Below the route's base.
    pub path: &'a str,
    pub headers: &'a HeaderMap,
}

/// The start of a body, as sent.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub bytes: &'a [u8],
    pub complete: bool,
}

impl<'a> Body<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        Self { bytes, complete: true }
    }

    pub(super) fn is_empty(self) -> bool {
        self.complete && self.bytes.is_empty()
    }
}

pub(super) fn is_safe_method(method: &Method) -> bool {
    matches!(*method, Method::GET | Method::HEAD | Method::OPTIONS)
}

/// The boundary has already dropped every `Upgrade` but a WebSocket's.
pub(super) fn is_upgrade(request: &Request) -> bool {
    request.headers.contains_key(UPGRADE)
}

impl Request<'_> {
    pub(super) fn matches_any_pattern(&self, patterns: &[Pattern]) -> bool {
        !patterns.is_empty()
            && matches_any_form(patterns, &Subject::new(self.method.as_str(), self.path, None, &Fields::default()))
    }
}

pub(super) fn matches_all_forms(patterns: &[Pattern], subject: &Subject) -> bool {
    patterns.iter().any(|pattern| pattern.matches_all_forms(subject))
}

pub(super) fn matches_any_form(patterns: &[Pattern], subject: &Subject) -> bool {
    patterns.iter().any(|pattern| pattern.matches_any_form(subject))
}
