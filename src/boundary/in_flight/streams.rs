//! Bodies that fail once their request is aborted.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Context;

use bytes::Bytes;
use hyper::body::{Body, SizeHint};

use super::abort::{Direction, FramePoll, ResponseStream};
use super::registry::InFlight;
use crate::boundary::body::RequestBody;
use crate::sync::lock;

/// A request body that fails once its request is aborted.
pub struct Upload {
    pub body: RequestBody,
    /// `None` for muse's own OAuth requests.
    pub request: Option<Arc<InFlight>>,
}

impl Body for Upload {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context<'_>) -> FramePoll {
        let Self { body, request } = self.get_mut();
        match request {
            Some(request) => request.state.poll_body(Direction::Upload, cx, |cx| Pin::new(body).poll_frame(cx)),
            None => Pin::new(body).poll_frame(cx),
        }
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// A response body that fails once its request is aborted.
pub struct Download(Arc<InFlight>);

impl Download {
    pub fn new(request: Arc<InFlight>, relay: Box<dyn ResponseStream>) -> Self {
        *lock(&request.state.relay) = Some(relay);
        Self(request)
    }

    pub fn poll_frame(&self, cx: &mut Context<'_>) -> FramePoll {
        let state = &self.0.state;
        state.poll_body(Direction::Response, cx, |cx| {
            lock(&state.relay).as_mut().expect("only an abort takes the relay").poll_next(cx)
        })
    }

    /// Returns `None` after an abort.
    pub fn inspect_relay<T>(&self, inspect: impl FnOnce(&dyn ResponseStream) -> T) -> Option<T> {
        lock(&self.0.state.relay).as_deref().map(inspect)
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        // The upload may keep the request in flight for longer.
        lock(&self.0.state.relay).take();
    }
}
