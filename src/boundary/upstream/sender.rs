//! Sends audited requests, on pooled connections.

use std::sync::{Arc, Once};

use http::header::{CONTENT_LENGTH, HOST, PROXY_AUTHORIZATION, TRANSFER_ENCODING};
use http::{HeaderValue, Method, Request, Response, Uri};
use hyper::body::Body;

use super::address::AddressPolicy;
use super::connection::Connection;
use super::dial::{Dialer, Stream, is_protocol_rejected};
use super::failure::{Phase, report_failure};
use super::http2::WindowBudget;
use super::pool::{Key, Lease, Pool};
use super::response_body::UpstreamBody;
use super::retry::{Retry, SendFailure};
use crate::boundary::body::RequestBody;
use crate::boundary::in_flight::{InFlight, Upload};
use crate::boundary::response::RangeRequest;
use crate::protocol::{Class, Head, headers};
use crate::secret::Scrubber;
use crate::sentinel::{Audited, Denial, Sendable};
use crate::vault::AppliedState;

/// A larger upload from an HTTP/1.1 client stays HTTP/1.1. Many services give an HTTP/2 stream 64 KiB per round trip.
const MAX_TRANSLATED_UPLOAD: u64 = 256 * 1024;

/// It can only be built from an [`Audited`].
pub struct OutgoingRequest {
    audited: Sendable,
    body: RequestBody,
    pub is_client_http2: bool,
}

impl OutgoingRequest {
    pub fn new(audited: Audited, body: RequestBody) -> Self {
        Self { audited: audited.into_sendable(), body, is_client_http2: false }
    }

    /// Widens the request's byte ranges, and returns those that the client requested.
    pub fn widen_range(&mut self, scrubber: &Scrubber) -> RangeRequest {
        RangeRequest::widen(&mut self.audited.head, self.audited.class, scrubber)
    }
}

pub struct Upstream {
    dialer: Dialer,
    pool: Arc<Pool>,
    window_budget: Arc<WindowBudget>,
    sweeping: Once,
}

impl Upstream {
    pub fn new(applied: &AppliedState) -> Self {
        Self {
            dialer: Dialer::new(applied),
            pool: Arc::default(),
            window_budget: Arc::default(),
            sweeping: Once::new(),
        }
    }

    /// Sends a request. The connection goes back to the pool when the [`Lease`] is dropped.
    ///
    /// `in_flight` is `None` for muse's own requests, which can't be aborted. `scrubber` is for the diagnostic log.
    pub async fn send_request(
        &self,
        request: OutgoingRequest,
        in_flight: Option<&Arc<InFlight>>,
        scrubber: &Scrubber,
    ) -> Result<(Response<UpstreamBody>, Lease), Denial> {
        let build_request = |head, body, connection: &Connection| {
            if let Some(in_flight) = in_flight {
                in_flight.state.set_connection(connection.reset_handle.clone());
            }
            frame_request(head, body, connection)
                .map(|request| request.map(|body| Upload { body, request: in_flight.cloned() }))
        };
        let OutgoingRequest {
            audited: Sendable { mut head, class, is_declared, credential },
            mut body,
            is_client_http2,
        } = request;
        if let Some(credential) = credential {
            let injected = credential.inject_credential(&head.method, &mut head.url, &mut head.headers);
            injected.map_err(|error| Denial::from_usage_error(error.message))?;
        }
        let key = (head.url.origin().clone(), AddressPolicy::from_declared(is_declared));
        let is_websocket = headers::is_websocket(&head.headers);
        let is_large = body.size_hint().exact().is_none_or(|length| length > MAX_TRANSLATED_UPLOAD);
        let prefers_http1 = is_websocket || (is_large && !is_client_http2);
        let upload = body.lend();
        let leased = |response: Response<UpstreamBody>, key, connection| {
            let refused = upload.filter(|_| response.status().as_u16() >= 300);
            (response, self.pool.create_lease(key, connection, refused))
        };
        if !is_websocket && let Some(mut idle) = self.pool.take_connection(&key, prefers_http1) {
            // A service may close an idle connection just as it is used. A read can simply go again.
            let is_read = class == Class::Read;
            let spare = body.try_duplicate().filter(|_| is_read || idle.is_http2()).map(|body| (head.clone(), body));
            let url = head.url.clone();
            let SendFailure { cause, retry } = match idle.send_request(build_request(head, body, &idle)?).await {
                Ok(response) => return Ok(leased(response, key, idle)),
                Err(failure) => failure,
            };
            (head, body) = match (retry, spare) {
                (Retry::Unsent(request), _) => {
                    let (unsent, upload) = request.into_parts();
                    (Head { method: unsent.method, url, headers: unsent.headers }, upload.body)
                }
                (Retry::Unprocessed, Some(spare)) => spare,
                (Retry::IfRead, Some(spare)) if is_read => spare,
                _ => return Err(report_failure(&key.0, Phase::Http, &*cause, scrubber)),
            };
        }
        // Boxed, so that a request on a pooled connection doesn't carry a handshake's state around.
        let mut fresh = Box::pin(self.connect(&key, prefers_http1, is_websocket, scrubber)).await?;
        self.pool.share_connection(&key, &fresh);
        let sent = fresh.send_request(build_request(head, body, &fresh)?).await;
        let response = sent.map_err(|failure| report_failure(&key.0, Phase::Http, &*failure.cause, scrubber))?;
        Ok(leased(response, key, fresh))
    }

    /// Opens a connection whose bytes aren't inspected.
    pub async fn open_tunnel(&self, request: Audited, scrubber: &Scrubber) -> Result<Stream, Denial> {
        let (Sendable { head, is_declared, .. }, mut phase) = (request.into_sendable(), Phase::Dns);
        let stream =
            self.dialer.open_tunnel(head.url.origin(), AddressPolicy::from_declared(is_declared), &mut phase).await;
        stream.map_err(|cause| report_failure(head.url.origin(), phase, &cause, scrubber))
    }

    async fn connect(
        &self,
        (origin, address_policy): &Key,
        prefers_http1: bool,
        needs_http1: bool,
        scrubber: &Scrubber,
    ) -> Result<Connection, Denial> {
        self.sweeping.call_once(|| drop(tokio::spawn(Pool::sweep(Arc::downgrade(&self.pool)))));
        let mut phase = Phase::Dns;
        let mut dialed = self.dialer.dial(origin, *address_policy, prefers_http1, &mut phase).await;
        if prefers_http1 && !needs_http1 && dialed.as_ref().is_err_and(is_protocol_rejected) {
            dialed = self.dialer.dial(origin, *address_policy, false, &mut phase).await;
        }
        let dialed = dialed.map_err(|cause| report_failure(origin, phase, &cause, scrubber))?;
        tracing::debug!(http2 = dialed.is_http2, "connected to {}", scrubber.scrub_text(origin.to_string()));
        let connection = Connection::handshake(dialed, &self.window_budget).await;
        connection.map_err(|cause| report_failure(origin, Phase::Http, &cause, scrubber))
    }
}

/// Frames the request from its real body, whatever the caller's headers claimed.
fn frame_request(head: Head, body: RequestBody, connection: &Connection) -> Result<Request<RequestBody>, Denial> {
    let Head { method, url, mut headers } = head;
    let is_http2 = connection.is_http2();
    let unsendable = |_| Denial::from_malformed_request("its URL can't be written in a request");
    let uri = match is_http2 || connection.via_proxy.is_some() {
        true => Uri::try_from(url.to_string()).map_err(unsendable)?,
        false => Uri::try_from(url.target()).map_err(unsendable)?,
    };
    let had_length = headers.remove(CONTENT_LENGTH).is_some();
    match body.size_hint().exact() {
        Some(0) if !had_length && !matches!(method, Method::POST | Method::PUT | Method::PATCH) => {}
        Some(length) => drop(headers.insert(CONTENT_LENGTH, length.into())),
        None if is_http2 => {}
        None => drop(headers.insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"))),
    }
    if is_http2 {
        headers.remove(HOST);
    } else {
        headers.insert(HOST, connection.host.clone());
    }
    if let Some(Some(login)) = &connection.via_proxy {
        headers.insert(PROXY_AUTHORIZATION, login.clone());
    }
    let mut request = Request::new(body);
    (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) = (method, uri, headers);
    Ok(request)
}
