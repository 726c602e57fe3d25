//! Aborts a request that is in flight, in both directions, whether or not its bodies are being polled.

use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use hyper::body::Frame;

use crate::boundary::upstream::ResetHandle;
use crate::secret::Scrubber;
use crate::sentinel::Denial;
use crate::sync::lock;

/// What has to be stopped or woken to abort one request.
#[derive(Default)]
pub struct AbortState {
    denial: OnceLock<Denial>,
    /// Of the task that awaits or relays the response, and of the one that uploads.
    wakers: [Mutex<Option<Waker>>; 2],
    connection: Mutex<Option<ResetHandle>>,
    /// Kept here because hyper doesn't poll a response body while its client isn't reading.
    pub(super) relay: Mutex<Option<Box<dyn ResponseStream>>>,
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Response,
    Upload,
}

impl AbortState {
    pub fn abort(&self, cause: &Denial) {
        let reason = &self.denial.get_or_init(|| cause.to_abort()).reason;
        if let Some(connection) = lock(&self.connection).take() {
            connection.reset();
        }
        if let Some(relay) = lock(&self.relay).take() {
            relay.abort(reason);
        }
        self.wakers.iter().filter_map(|waker| lock(waker).take()).for_each(Waker::wake);
    }

    pub fn is_aborted(&self) -> bool {
        self.denial.get().is_some()
    }

    /// `connection` is `None` for HTTP/2, where dropping the request resets only its own stream.
    pub fn set_connection(&self, connection: Option<ResetHandle>) {
        *lock(&self.connection) = connection;
    }

    /// Makes the rest of the response pass through `scrubber`, which knows the secrets of a later apply too.
    pub fn set_scrubber(&self, scrubber: &Arc<Scrubber>) {
        if let Some(relay) = &mut *lock(&self.relay) {
            relay.set_scrubber(scrubber.clone());
        }
    }

    /// Runs `future` to its end, or drops it and returns the reason for the abort.
    pub fn run_until_aborted<T>(&self, future: impl Future<Output = T>) -> impl Future<Output = Result<T, Denial>> {
        self.run_task(Direction::Response, future)
    }

    /// For the task that uploads, which doesn't poll its body while the stream's window is closed.
    pub fn run_upload<T>(&self, future: impl Future<Output = T>) -> impl Future<Output = Result<T, Denial>> {
        self.run_task(Direction::Upload, future)
    }

    async fn run_task<T>(&self, direction: Direction, future: impl Future<Output = T>) -> Result<T, Denial> {
        let mut future = pin!(future);
        std::future::poll_fn(|cx| match self.poll_checked(direction, cx, |cx| future.as_mut().poll(cx)) {
            Ok(poll) => poll.map(Ok),
            Err(denial) => Poll::Ready(Err(denial.clone())),
        })
        .await
    }

    /// Requests and the monitor share one thread, so no abort falls between the check and the waker's registration.
    fn poll_checked<T>(
        &self,
        direction: Direction,
        cx: &mut Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<T>,
    ) -> Result<Poll<T>, &Denial> {
        if let Some(denial) = self.denial.get() {
            return Err(denial);
        }
        let result = poll(cx);
        if result.is_pending() {
            *lock(&self.wakers[direction as usize]) = Some(cx.waker().clone());
        }
        Ok(result)
    }

    /// An aborted body fails. If it ended, its receiver would take a part of it for the whole.
    pub(super) fn poll_body(
        &self,
        direction: Direction,
        cx: &mut Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> FramePoll,
    ) -> FramePoll {
        self.poll_checked(direction, cx, poll)
            .unwrap_or_else(|denial| Poll::Ready(Some(Err(io::Error::other(denial.reason.clone())))))
    }
}

pub type FramePoll = Poll<Option<io::Result<Frame<Bytes>>>>;

/// A response body on its way to the client.
pub trait ResponseStream: Send {
    fn poll_next(&mut self, cx: &mut Context<'_>) -> FramePoll;

    fn is_ended(&self) -> bool;

    /// `None` if it isn't known.
    fn get_remaining_length(&self) -> Option<u64>;

    fn set_scrubber(&mut self, scrubber: Arc<Scrubber>);

    /// Closes the upstream body and records `reason` as the outcome.
    fn abort(self: Box<Self>, reason: &str);
}
