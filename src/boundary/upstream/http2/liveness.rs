//! Detects a connection that the network has dropped without a reset, as after a suspend or a change of address.
//!
//! Only a request that is followed by silence causes a ping. gRPC servers close a connection that pings periodically.

use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use h2::{Ping, PingPong};
use tokio::sync::Notify;

use crate::boundary::observed::Observer;
use crate::sync::lock;

const PING_DELAY_SECONDS: u32 = 3;
pub const TIMEOUT_SECONDS: u32 = 15;

#[derive(Default)]
pub struct Liveness {
    state: Mutex<State>,
    request_sent: Notify,
}

#[derive(Default)]
struct State {
    /// Timer ticks without input while a request is unanswered. Unlike a clock, they stop with the process.
    silent_seconds: Option<u32>,
    /// Requests since the last answered ping that have no response, cancelled ones included.
    unanswered_count: usize,
    answered_ping_count: u64,
    is_write_blocked: bool,
}

impl Liveness {
    /// Returns the argument for [`Self::record_response`].
    pub fn record_request(&self) -> u64 {
        let mut state = lock(&self.state);
        state.silent_seconds.get_or_insert(0);
        state.unanswered_count += 1;
        self.request_sent.notify_one();
        state.answered_ping_count
    }

    pub fn record_response(&self, answered_ping_count: u64) {
        let mut state = lock(&self.state);
        if state.answered_ping_count == answered_ping_count {
            state.unanswered_count -= 1;
            state.silent_seconds = state.silent_seconds.filter(|_| state.unanswered_count > 0);
        }
    }

    /// Whether a ping is unanswered.
    pub fn is_suspect(&self) -> bool {
        lock(&self.state).silent_seconds >= Some(PING_DELAY_SECONDS)
    }

    pub fn has_timed_out(&self) -> bool {
        lock(&self.state).silent_seconds >= Some(TIMEOUT_SECONDS)
    }

    pub async fn wait_for_timeout(&self, mut ping_pong: PingPong) {
        while !self.has_timed_out() {
            if lock(&self.state).silent_seconds.is_none() {
                self.request_sent.notified().await;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            if self.count_second() == Some(PING_DELAY_SECONDS) {
                // h2 sends no ping until the last pong has been taken. If that one is still due, it serves as well.
                let _ = ping_pong.poll_pong(&mut Context::from_waker(Waker::noop()));
                let _ = ping_pong.send_ping(Ping::opaque());
            }
        }
    }

    fn count_second(&self) -> Option<u32> {
        let mut state = lock(&self.state);
        state.silent_seconds = state.silent_seconds.map(|seconds| seconds + 1);
        state.silent_seconds
    }
}

impl Observer for Liveness {
    /// Input before a ping only restarts the count: it may have been sent before the request.
    fn record_read(&self) {
        let mut state = lock(&self.state);
        if state.silent_seconds >= Some(PING_DELAY_SECONDS) {
            state.unanswered_count = 0;
            state.answered_ping_count += 1;
        }
        state.silent_seconds = (state.unanswered_count > 0).then_some(0);
    }

    /// On a slow uplink a ping queues behind an upload. A full send buffer drains only if the peer acknowledges data.
    fn record_write(&self, length: Poll<Option<usize>>) {
        let mut state = lock(&self.state);
        if std::mem::replace(&mut state.is_write_blocked, length.is_pending()) && length.is_ready() {
            state.silent_seconds = state.silent_seconds.and(Some(0));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_input_or_a_drained_send_buffer_interrupts_silence() {
        let liveness = Liveness::default();
        assert_eq!(liveness.count_second(), None);
        liveness.record_request();
        assert_eq!(liveness.count_second(), Some(1));
        liveness.record_request();
        liveness.record_write(Poll::Ready(Some(100)));
        liveness.record_write(Poll::Pending);
        assert_eq!(liveness.count_second(), Some(2));
        liveness.record_write(Poll::Ready(Some(100)));
        assert_eq!(liveness.count_second(), Some(1));
        liveness.record_read();
        assert_eq!(liveness.count_second(), Some(1));
    }

    #[test]
    fn only_a_response_or_an_answered_ping_ends_the_count() {
        let liveness = Liveness::default();
        liveness.record_response(liveness.record_request());
        assert_eq!(liveness.count_second(), None);
        let slow_request = liveness.record_request();
        while liveness.count_second() < Some(PING_DELAY_SECONDS) {}
        liveness.record_read();
        assert_eq!(liveness.count_second(), None);
        liveness.record_request();
        liveness.record_response(slow_request);
        assert_eq!(liveness.count_second(), Some(1));
    }
}
