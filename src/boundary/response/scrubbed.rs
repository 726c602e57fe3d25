//! A service's response body as a stream of scrubbed chunks, which can be read ahead of the client.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::HeaderMap;
use hyper::body::{Body as _, Frame};
use tokio::task::coop;

use super::filter::{Filter, Transform};
use crate::boundary::upstream::UpstreamBody;

#[derive(Clone)]
pub struct Chunk {
    pub data: Bytes,
    pub is_last: bool,
}

pub struct ScrubbedBody {
    upstream: UpstreamBody,
    /// In HTTP/2, trailers may follow the last byte of a Content-Length.
    is_http2: bool,
    /// `None` for a body that is its own plaintext.
    transform: Option<Box<dyn Transform>>,
    pub filter: Filter,
    has_input_ended: bool,
    /// Not scrubbed yet.
    pub trailers: Option<HeaderMap>,
    /// The input that [`Self::read_ahead`] has consumed, and its length.
    recorded_input: Option<(Vec<Chunk>, usize)>,
    replayed_input: VecDeque<Chunk>,
    buffered_output: VecDeque<io::Result<Chunk>>,
}

impl ScrubbedBody {
    pub fn new(upstream: UpstreamBody, is_http2: bool, filter: Filter) -> Self {
        Self {
            upstream,
            is_http2,
            transform: None,
            filter,
            has_input_ended: false,
            trailers: None,
            recorded_input: None,
            replayed_input: VecDeque::new(),
            buffered_output: VecDeque::new(),
        }
    }

    /// Starts at offset 0 with `transform`, and discards the output that was read ahead.
    pub fn set_transform(&mut self, transform: impl Transform + 'static) {
        self.transform = Some(Box::new(transform));
        if let Some((input, _)) = self.recorded_input.take() {
            self.filter.reset_state();
            self.buffered_output.clear();
            (self.replayed_input, self.has_input_ended) = (input.into(), false);
        }
    }

    /// Buffers the next chunk for the client, and returns a copy, or `None` after an error. It is cancel safe.
    pub async fn read_ahead(&mut self) -> Option<Chunk> {
        self.recorded_input.get_or_insert_default();
        let output = poll_fn(|cx| self.poll_output(cx)).await;
        let copy = output.as_ref().ok().cloned();
        if copy.as_ref().is_none_or(|chunk| chunk.is_last || !chunk.data.is_empty()) {
            self.buffered_output.push_back(output);
        }
        copy
    }

    /// The number of the service's bytes that were read ahead.
    pub fn get_read_ahead_length(&self) -> usize {
        self.recorded_input.as_ref().map_or(0, |(_, length)| *length)
    }

    /// Don't call it after an error or the last chunk.
    pub fn poll_chunk(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Chunk>> {
        self.recorded_input = None;
        self.buffered_output.pop_front().map_or_else(|| self.poll_output(cx), Poll::Ready)
    }

    fn poll_output(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Chunk>> {
        if let Some(transform) = &mut self.transform {
            // A short input can take long to decode, and all requests share this thread.
            ready!(coop::poll_proceed(cx)).made_progress();
            if let Some(data) = transform.read_output(&mut self.filter)? {
                return Poll::Ready(Ok(Chunk { data, is_last: false }));
            }
            if self.has_input_ended {
                return Poll::Ready(Ok(Chunk { data: transform.finish_output(&mut self.filter)?, is_last: true }));
            }
        }
        let Chunk { data, is_last } = ready!(self.poll_input(cx))?;
        self.has_input_ended = is_last;
        Poll::Ready(Ok(match &mut self.transform {
            Some(transform) => {
                transform.push_input(data);
                Chunk { data: Bytes::new(), is_last: false }
            }
            None => Chunk { data: self.filter.scrub_chunk(data, is_last), is_last },
        }))
    }

    fn poll_input(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Chunk>> {
        if let Some(chunk) = self.replayed_input.pop_front() {
            return Poll::Ready(Ok(chunk));
        }
        let frame = ready!(Pin::new(&mut self.upstream).poll_frame(cx)).transpose().map_err(io::Error::other)?;
        let chunk = match frame.map(Frame::into_data) {
            Some(Ok(data)) => {
                let has_reached_length = !self.is_http2 && self.upstream.size_hint().exact() == Some(0);
                Chunk { data, is_last: has_reached_length || self.upstream.is_end_stream() }
            }
            end => {
                self.trailers = end.and_then(|frame| frame.err()?.into_trailers().ok());
                Chunk { data: Bytes::new(), is_last: true }
            }
        };
        if let Some((input, length)) = &mut self.recorded_input {
            *length += chunk.data.len();
            input.push(chunk.clone());
        }
        Poll::Ready(Ok(chunk))
    }
}
