//! Decides how a response is delivered, from its head and, where that isn't enough, the start of its body.

use std::sync::Arc;
use std::time::Duration;

use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, ETAG, TRANSFER_ENCODING};
use http::response::Parts;
use http::{Method, Response, StatusCode, Version};
use hyper::body::Body as _;
use tokio::time::timeout;

use super::body::Body;
use super::coding::{Decoder, Gate};
use super::filter::Filter;
use super::grpc::{self, MessageScrubber};
use super::objects::{ObjectFlag, ObjectTable};
use super::ranges::{self, PartHeader, RangeError, RangeRequest};
use super::relay::Relay;
use super::scrubbed::ScrubbedBody;
use crate::boundary::body::UploadWatch;
use crate::boundary::in_flight::{Download, InFlight};
use crate::boundary::upstream::{Lease, UpstreamBody};
use crate::protocol::Head;
use crate::protocol::headers::{self, Coding};
use crate::sentinel::{Denial, Outcome};

/// How much of a compressed body is scanned before its head is sent, while it can still be sent decoded.
const MAX_READ_AHEAD_BYTES: usize = 1 << 20;
const READ_AHEAD_TIMEOUT: Duration = Duration::from_secs(10);
/// A body without a length may be a live stream.
const STREAM_READ_AHEAD_TIMEOUT: Duration = Duration::from_millis(500);

pub struct RelayOptions<'a> {
    pub filter: Filter,
    pub range: RangeRequest,
    /// The body's reader is muse itself, which expects plaintext.
    pub needs_plaintext: bool,
    pub objects: &'a Arc<ObjectTable>,
    /// An upload from an HTTP/2 client that may outlast the response.
    pub upload: Option<UploadWatch>,
}

pub struct RelayError {
    pub denial: Denial,
    /// The requested ranges could be delivered from a response that starts at offset 0.
    pub needs_whole_fetch: bool,
}

impl From<RangeError> for RelayError {
    fn from(RangeError { reason, needs_whole_fetch }: RangeError) -> Self {
        Self { denial: Denial::from_invalid_response(reason), needs_whole_fetch }
    }
}

impl From<Denial> for RelayError {
    fn from(denial: Denial) -> Self {
        Self { denial, needs_whole_fetch: false }
    }
}

/// Prepares a response for the client.
pub async fn relay_response(
    response: Response<UpstreamBody>,
    lease: Lease,
    options: RelayOptions<'_>,
    mut outcome: Outcome,
    in_flight: &Arc<InFlight>,
) -> Result<Response<Body>, RelayError> {
    let RelayOptions { filter, range, needs_plaintext, objects, upload } = options;
    let (mut head, upstream) = response.into_parts();
    let (is_http2, length) = (head.version == Version::HTTP_2, upstream.size_hint().exact());
    let is_empty = upstream.is_end_stream() || length == Some(0);
    outcome.status = Some(head.status.as_u16());
    let mut relay = Box::new(Relay::new(ScrubbedBody::new(upstream, is_http2, filter), length, outcome, lease));
    // curl stops reading at the end of a response, and so misses the window updates that its upload needs.
    if let Some(upload) = upload.filter(|upload| head.status.is_success() && upload.delays_response(is_http2)) {
        relay.upload_end = Some(Box::pin(upload.wait_for_end()));
    }
    let coding = headers::parse_coding(&head.headers);
    if head.headers.contains_key(TRANSFER_ENCODING) {
        head.headers.remove(CONTENT_LENGTH);
    }
    relay.outcome.scrubbed = headers::sanitize_response(&mut head.headers, &relay.body.filter.scrubber);
    let prepare_body = async {
        if !is_empty {
            let coding = coding.map_err(Denial::from_invalid_response)?;
            let request = in_flight.authorization.get_head();
            Delivery { head: &mut head, relay: &mut relay, request, range: &range }
                .select_transform(coding, needs_plaintext, objects)
                .await?;
        }
        if is_empty || relay.length == Some(0) {
            if let Some(upload_end) = relay.upload_end.take() {
                upload_end.await;
            }
            relay.finish_response();
        }
        Ok(())
    };
    let prepared = in_flight.state.run_until_aborted(prepare_body).await;
    prepared.unwrap_or_else(|denial| Err(RelayError::from(denial))).inspect_err(|error| {
        relay.record_failure(&error.denial.reason);
    })?;
    relay.outcome.status = Some(head.status.as_u16());
    // The reason phrase is in here, and may hold anything.
    head.extensions.clear();
    head.version = Version::HTTP_11;
    Ok(Response::from_parts(head, Body::Relayed(Download::new(in_flight.clone(), relay))))
}

/// A response with a body, before its head is sent.
struct Delivery<'a> {
    head: &'a mut Parts,
    relay: &'a mut Relay,
    request: &'a Head,
    range: &'a RangeRequest,
}

impl Delivery<'_> {
    async fn select_transform(
        mut self,
        coding: Option<Coding>,
        needs_plaintext: bool,
        objects: &Arc<ObjectTable>,
    ) -> Result<(), RelayError> {
        if let Some(coding) = coding {
            Box::pin(self.prepare_encoded(coding, needs_plaintext, objects)).await?;
        } else if self.range.expects_multipart(self.head) {
            Box::pin(self.prepare_multipart()).await?;
        } else {
            self.relay.trimmer = ranges::prepare_response(self.range, self.head, false)?;
            self.prepare_grpc();
        }
        if let Some(trimmer) = &self.relay.trimmer {
            self.relay.length = Some(trimmer.get_output_length());
        }
        Ok(())
    }

    async fn prepare_encoded(
        &mut self,
        coding: Coding,
        needs_plaintext: bool,
        objects: &Arc<ObjectTable>,
    ) -> Result<(), RelayError> {
        let mut encoded_head = self.head.clone();
        let trimmer = ranges::prepare_response(self.range, &mut encoded_head, true)?;
        let needs_decoding = objects.get_entry(&self.request.url, ObjectFlag::NeedsDecoding);
        let has_fixed_length = trimmer.is_some() || self.relay.length.is_some();
        let is_event_stream =
            !has_fixed_length && headers::has_item(&self.head.headers, CONTENT_TYPE, "text/event-stream");
        // Only gzip can be re-encoded from the middle, and an event stream can't be read ahead.
        let is_decoded = (needs_plaintext && trimmer.is_none())
            || needs_decoding.is_set()
            || (is_event_stream && coding != Coding::Gzip);
        if !is_decoded {
            self.relay.body.set_transform(Gate::new(coding, has_fixed_length));
            let has_ended = !is_event_stream && self.scan_ahead(has_fixed_length).await;
            let filter = &self.relay.body.filter;
            // A field that has to be masked is an ordinary part of a response, so the unread rest may well have one.
            if is_event_stream || (filter.masked_count == 0 && (has_ended || !filter.masks_fields())) {
                (*self.head, self.relay.trimmer) = (encoded_head, trimmer);
                // The compressed length of a secret beside the client's own input would tell a right guess from a wrong one.
                if !has_ended && self.relay.trimmer.is_none() && !self.is_stored_object() {
                    self.remove_length();
                }
                self.relay.needs_decoding = Some(needs_decoding);
                return Ok(());
            }
        }
        self.relay.body.set_transform(Decoder::new(coding));
        self.head.headers.remove(CONTENT_ENCODING);
        self.remove_length();
        ranges::remove_byte_range(self.head);
        Ok(())
    }

    /// Scans the start of a compressed body. Returns whether it reached the end.
    async fn scan_ahead(&mut self, has_fixed_length: bool) -> bool {
        let body = &mut self.relay.body;
        let read_start = async {
            while body.filter.masked_count == 0 && body.get_read_ahead_length() <= MAX_READ_AHEAD_BYTES {
                if body.read_ahead().await.is_none_or(|chunk| chunk.is_last) {
                    return true;
                }
            }
            false
        };
        let duration = if has_fixed_length { READ_AHEAD_TIMEOUT } else { STREAM_READ_AHEAD_TIMEOUT };
        timeout(duration, read_start).await.unwrap_or(false)
    }

    /// Whether the response is a file, and not generated from the request.
    fn is_stored_object(&self) -> bool {
        let has_strong_tag = self.head.headers.get(ETAG).is_some_and(|tag| tag.as_bytes().starts_with(b"\""));
        self.request.method == Method::GET && has_strong_tag
    }

    /// The first part's header has the object's size and type, which the client's head depends on.
    async fn prepare_multipart(&mut self) -> Result<(), RelayError> {
        let mut start = Vec::new();
        let header = loop {
            let chunk = self.relay.body.read_ahead().await;
            start.extend_from_slice(chunk.as_ref().map_or(&[], |chunk| &chunk.data));
            match PartHeader::parse(&start) {
                Ok(Some(header)) => break header,
                Ok(None) if chunk.is_some_and(|chunk| !chunk.is_last) => {}
                _ => return Err(Denial::from_invalid_response("the multipart/byteranges body is invalid").into()),
            }
        };
        self.relay.trimmer = Some(ranges::prepare_multipart(self.range, self.head, header)?);
        Ok(())
    }

    fn prepare_grpc(&mut self) {
        // A store lets a GET choose the Content-Type, and with it where an object would be split.
        if self.request.method == Method::POST
            && self.head.status == StatusCode::OK
            && let Some(messages) = MessageScrubber::from_headers(&self.head.headers)
        {
            self.relay.body.set_transform(messages);
            if self.head.headers.contains_key(grpc::ENCODING_HEADER) {
                self.remove_length();
            }
        }
    }

    fn remove_length(&mut self) {
        self.head.headers.remove(CONTENT_LENGTH);
        self.relay.length = None;
    }
}
