//! A client's request, split into the parts that the pipeline handles.

use http::header::EXPECT;
use http::request::Parts;
use http::{Method, Request, Version};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;

use super::body::RequestBody;
use crate::protocol::{Head, headers};
use crate::sentinel::{BodySource, Normalized};
use crate::url::{Origin, Url};

pub struct IncomingRequest {
    pub head: Normalized,
    pub body: RequestBody,
    /// The client's connection, if it requests a WebSocket.
    pub upgrade: Option<OnUpgrade>,
    pub client: ClientTraits,
}

#[derive(Clone, Copy)]
pub struct ClientTraits {
    /// The client is muse's own. It expects a decoded body, and the request's class, since it retries only reads.
    pub is_own: bool,
    pub is_http2: bool,
}

impl IncomingRequest {
    /// A request that arrived for `origin`, as if at that service itself.
    pub fn from_origin(origin: Origin, request: Request<Incoming>) -> Self {
        Self::split_request(request, |parts| Normalized::from_origin(origin, parts))
    }

    /// A call to the session endpoint, for `url`.
    pub fn from_call(url: Url, request: Request<Incoming>) -> Self {
        let mut request = Self::split_request(request, |parts| Normalized::from_url(url, parts));
        request.client.is_own = true;
        request
    }

    /// A request without a body.
    pub fn from_head(head: Head, client: ClientTraits) -> Self {
        Self { head: Normalized::from_head(head), body: RequestBody::default(), upgrade: None, client }
    }

    /// A copy of the head of a GET for a range, from which [`Self::from_head`] makes an equal request.
    pub fn clone_range_head(&self) -> Option<Head> {
        let head = self.head.get_head().filter(|head| head.method == Method::GET && self.upgrade.is_none())?;
        (head.headers.keys().any(headers::is_range_header) && self.body.get_prefix().complete).then(|| head.clone())
    }

    fn split_request(mut request: Request<Incoming>, normalize: impl FnOnce(Parts) -> Normalized) -> Self {
        let upgrade = headers::is_websocket(request.headers()).then(|| hyper::upgrade::on(&mut request));
        let (parts, body) = request.into_parts();
        let mut body = RequestBody::from_incoming(body);
        // A client that awaits `100 Continue` sends nothing until its body is requested.
        if !parts.headers.contains_key(EXPECT) {
            body.drain_on_drop();
        }
        let client = ClientTraits { is_own: false, is_http2: parts.version == Version::HTTP_2 };
        Self { head: normalize(parts), body, upgrade, client }
    }
}
