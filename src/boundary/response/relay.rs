//! Streams a scrubbed response body to the client, trimmed to its ranges, and records the outcome.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::HeaderMap;
use hyper::body::Frame;

use super::objects::ObjectEntry;
use super::ranges::Trimmer;
use super::scrubbed::{Chunk, ScrubbedBody};
use crate::boundary::in_flight::ResponseStream;
use crate::boundary::upstream::{Lease, format_causes};
use crate::protocol::headers;
use crate::secret::Scrubber;
use crate::sentinel::Outcome;

pub struct Relay {
    pub body: ScrubbedBody,
    pub trimmer: Option<Trimmer>,
    pub length: Option<u64>,
    pub outcome: Outcome,
    /// Is set if the encoded body has a secret, so that a repeated request gets it decoded.
    pub needs_decoding: Option<ObjectEntry>,
    /// Delays the end of the response.
    pub upload_end: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    /// The chunk that completes `length`. The client may disconnect on receiving it, so it waits for the end.
    final_chunk: Bytes,
    state: State,
    _lease: Lease,
}

enum State {
    Streaming,
    /// The service's body has ended, and `final_chunk` is still to be sent.
    Ending,
    /// With the trailers that are still to be sent.
    Ended(Option<HeaderMap>),
    Failed(io::Error),
}

impl ResponseStream for Relay {
    fn is_ended(&self) -> bool {
        matches!(self.state, State::Ended(None))
    }

    fn get_remaining_length(&self) -> Option<u64> {
        Some(self.length?.saturating_sub(self.outcome.bytes))
    }

    fn abort(mut self: Box<Self>, reason: &str) {
        self.record_failure(reason);
    }

    fn set_scrubber(&mut self, scrubber: Arc<Scrubber>) {
        self.body.filter.scrubber = scrubber;
    }

    fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        loop {
            let output = match &mut self.state {
                State::Streaming => ready!(self.poll_chunk(cx)),
                State::Ending => {
                    if let Some(upload_end) = &mut self.upload_end {
                        ready!(upload_end.as_mut().poll(cx));
                    }
                    self.finish_response();
                    Ok(std::mem::take(&mut self.final_chunk))
                }
                State::Ended(trailers) => return Poll::Ready(trailers.take().map(Frame::trailers).map(Ok)),
                State::Failed(cause) => {
                    let cause = std::mem::replace(cause, io::ErrorKind::Other.into());
                    return Poll::Ready(Some(Err(cause)));
                }
            };
            match output {
                Ok(chunk) if chunk.is_empty() => {}
                Ok(chunk) => {
                    self.outcome.bytes += chunk.len() as u64;
                    return Poll::Ready(Some(Ok(Frame::data(chunk))));
                }
                Err(cause) => {
                    self.flag_masked_object();
                    self.record_failure(&format_causes(&cause));
                    self.state = State::Failed(cause);
                    // hyper drops what it hasn't flushed when a body fails, so give it a turn first.
                    cx.waker().wake_by_ref();
                    return Poll::Pending;
                }
            }
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.outcome.scrubbed += self.body.filter.masked_count;
    }
}

impl Relay {
    pub fn new(body: ScrubbedBody, length: Option<u64>, outcome: Outcome, lease: Lease) -> Self {
        Self {
            body,
            trimmer: None,
            length,
            outcome,
            needs_decoding: None,
            upload_end: None,
            final_chunk: Bytes::new(),
            state: State::Streaming,
            _lease: lease,
        }
    }

    pub fn record_failure(&mut self, reason: &str) {
        self.outcome.finish(Some(self.body.filter.scrubber.scrubbed(reason).into()));
    }

    pub fn finish_response(&mut self) {
        // The trailers of a trimmed response would describe the wider range.
        let mut trailers = self.body.trailers.take().filter(|_| self.trimmer.is_none());
        if let Some(trailers) = &mut trailers {
            self.outcome.scrubbed += headers::sanitize_response(trailers, &self.body.filter.scrubber);
        }
        self.flag_masked_object();
        self.body.filter.finish_watcher();
        self.outcome.finish(None);
        self.state = State::Ended(trailers);
    }

    fn flag_masked_object(&self) {
        if self.body.filter.masked_count > 0 {
            self.needs_decoding.iter().for_each(ObjectEntry::set_flag);
        }
    }

    fn poll_chunk(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Bytes>> {
        let Chunk { mut data, mut is_last } = ready!(self.body.poll_chunk(cx))?;
        if let Some(trimmer) = &mut self.trimmer {
            data = trimmer.push_chunk(data)?;
            if is_last {
                trimmer.check_end()?;
            }
            is_last |= trimmer.is_satisfied();
        }
        if is_last {
            self.state = State::Ending;
        }
        if !data.is_empty() && (is_last || self.get_remaining_length() == Some(data.len() as u64)) {
            self.final_chunk = std::mem::take(&mut data);
        }
        Poll::Ready(Ok(data))
    }
}
