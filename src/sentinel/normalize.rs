//! The first stage: a request with one unambiguous URL, and without hop-by-hop headers.

use std::sync::Arc;

use http::Method;
use http::header::HOST;
use http::request::Parts;

use super::context::RequestContext;
use super::denial::Denial;
use super::snapshot::PolicySnapshot;
use crate::protocol::{Head, headers};
use crate::url::{Authority, Host, Origin, Url};

pub struct Normalized {
    head: Head,
    is_websocket: bool,
    /// It is denied at routing, where the audit record can name its connector.
    failure: Option<Denial>,
}

impl Normalized {
    /// A request that arrived for `origin`, as if at that service itself.
    pub fn from_origin(origin: Origin, parts: Parts) -> Self {
        let hosts = parts.headers.get_all(HOST).iter().map(|host| host.to_str().unwrap_or_default());
        let mut authorities = hosts.chain(parts.uri.authority().map(|authority| authority.as_str()));
        let is_consistent = authorities.all(|authority| matches_origin(authority, &origin));
        let target = parts.uri.path_and_query().map_or("/", |target| target.as_str());
        let (url, reason) = match Url::new(origin.clone(), target) {
            Ok(url) if is_consistent => (url, None),
            Ok(url) => (url, Some("its Host header names another host than the one it was sent to".into())),
            Err(invalid) => (origin.into(), Some(invalid.to_string())),
        };
        let request = Self::from_url(url, parts);
        Self { failure: reason.map(Denial::from_malformed_request).or(request.failure), ..request }
    }

    /// A request for `url`, whatever its own target says.
    pub fn from_url(url: Url, parts: Parts) -> Self {
        let reason = if parts.method == Method::CONNECT {
            Some("a tunnel can't be opened inside another")
        } else if parts.method.as_str().bytes().any(|byte| byte.is_ascii_lowercase()) {
            Some("an HTTP method is written in capitals")
        } else {
            None
        };
        let is_websocket = headers::is_websocket(&parts.headers);
        let request = Self::from_head(Head { method: parts.method, url, headers: parts.headers });
        Self { is_websocket, failure: reason.map(Denial::from_malformed_request), ..request }
    }

    pub fn from_head(mut head: Head) -> Self {
        headers::sanitize_request(&mut head.headers);
        Self { head, is_websocket: false, failure: None }
    }

    /// Makes the request fail, for a cause that arose before routing.
    pub fn set_failure(&mut self, failure: Denial) {
        self.failure = Some(failure);
    }

    /// `None` once the request has failed.
    pub fn get_head(&self) -> Option<&Head> {
        self.failure.is_none().then_some(&self.head)
    }

    /// `None` once the request has failed.
    pub(super) fn get_head_mut(&mut self) -> Option<&mut Head> {
        self.failure.is_none().then_some(&mut self.head)
    }

    pub(super) fn into_context(self, snapshot: &Arc<PolicySnapshot>) -> (RequestContext<'_>, Option<Denial>) {
        (RequestContext { is_websocket: self.is_websocket, ..RequestContext::new(snapshot, self.head) }, self.failure)
    }
}

fn matches_origin(authority: &str, origin: &Origin) -> bool {
    let is_same = |named: Authority| named.host == origin.host && named.port.is_none_or(|port| port == origin.port);
    matches!(&origin.host, Host::Name(name) if **name == *authority) || authority.parse().is_ok_and(is_same)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalize(method: &str, host: &str) -> Normalized {
        let request =
            http::Request::builder().method(method).uri("/a").header(HOST, host).header("x-original-url", "/b");
        Normalized::from_origin(Origin::parse(true, "example.com").unwrap(), request.body(()).unwrap().into_parts().0)
    }

    #[test]
    fn headers_that_change_the_target_are_removed() {
        let request = normalize("GET", "example.com:443");
        assert!(request.failure.is_none());
        assert_eq!(request.head.url.to_string(), "https://example.com/a");
        assert!(request.head.headers.is_empty());
    }

    #[test]
    fn a_conflicting_host_or_an_invalid_method_fails() {
        let get_reason = |method, host| normalize(method, host).failure.unwrap().reason;
        assert!(get_reason("GET", "example.org").contains("Host header"));
        assert!(get_reason("GET", "example.com:8443").contains("Host header"));
        assert!(get_reason("get", "example.com").contains("capitals"));
        assert!(get_reason("CONNECT", "example.com").contains("tunnel"));
    }
}
