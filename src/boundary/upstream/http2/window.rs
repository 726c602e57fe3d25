//! Sizes receive windows for the round-trip time, within a memory budget.
//!
//! A stream whose client stops reading buffers its whole window, and one setting sizes every stream of a connection.
//! So each open stream reserves what its window exceeds `INITIAL_WINDOW` by. A window grows only if all of its streams
//! can reserve the increase, and a connection whose window can't be reserved once more takes no further stream.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;

use crate::sync::lock;

pub const INITIAL_WINDOW: u32 = 1 << 20;
const MAX_WINDOW: u32 = 32 << 20;
const BUDGET_BYTES: u64 = 96 << 20;
/// No window is larger than this rate needs, so a nearby service costs no memory.
const MAX_BYTES_PER_SECOND: f64 = 400e6;

/// The bytes that the streams of all connections have reserved.
#[derive(Default)]
pub struct WindowBudget(Mutex<u64>);

impl WindowBudget {
    fn try_reserve(&self, bytes: u64) -> bool {
        let mut reserved = lock(&self.0);
        let is_available = *reserved + bytes <= BUDGET_BYTES;
        if is_available {
            *reserved += bytes;
        }
        is_available
    }
}

/// The stream window of one connection. It never shrinks.
pub struct Window {
    budget: Arc<WindowBudget>,
    round_trip_time: Duration,
    max_size: u32,
    state: Mutex<State>,
    pub resized: Notify,
}

struct State {
    size: u32,
    stream_count: usize,
}

impl Window {
    pub fn new(budget: Arc<WindowBudget>, round_trip_time: Duration) -> Arc<Self> {
        let max_size = ((round_trip_time.as_secs_f64() * MAX_BYTES_PER_SECOND) as u32).min(MAX_WINDOW);
        let state = Mutex::new(State { size: INITIAL_WINDOW, stream_count: 0 });
        Arc::new(Self { budget, round_trip_time, max_size, state, resized: Notify::new() })
    }

    pub fn get_size(&self) -> u32 {
        lock(&self.state).size
    }

    /// `None` if `stream_limit` streams are open, or the budget is exhausted.
    pub fn reserve_stream(self: &Arc<Self>, stream_limit: usize) -> Option<StreamReservation> {
        let mut state = lock(&self.state);
        (state.stream_count < stream_limit && self.budget.try_reserve((state.size - INITIAL_WINDOW).into())).then(
            || {
                state.stream_count += 1;
                StreamReservation(self.clone())
            },
        )
    }
}

pub struct StreamReservation(Arc<Window>);

impl StreamReservation {
    /// Whether a body is arriving at more than an eighth of the window per round trip. An event stream is far slower.
    pub fn is_near_window_limit(&self, received_length: u64, elapsed: Duration) -> bool {
        let round_trip_count = elapsed.div_duration_f64(self.0.round_trip_time).max(2.0);
        received_length as f64 >= f64::from(self.0.get_size() / 8) * round_trip_count
    }

    /// Grows the window towards `body_length`, by at least a factor of two or not at all.
    pub fn grow_window(&self, body_length: u64) {
        let Window { budget, max_size, state, resized, .. } = &*self.0;
        let mut state = lock(state);
        if body_length <= state.size.into() {
            return;
        }
        let mut size = (body_length.min(MAX_WINDOW.into()) as u32).next_power_of_two().min(*max_size);
        while size >= 2 * state.size {
            if budget.try_reserve(u64::from(size - state.size) * state.stream_count as u64) {
                state.size = size;
                return resized.notify_one();
            }
            size /= 2;
        }
    }
}

impl Drop for StreamReservation {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.stream_count -= 1;
        *lock(&self.0.budget.0) -= u64::from(state.size - INITIAL_WINDOW);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_grows_with_the_body_and_the_round_trip_time() {
        for (milliseconds, body_length, expected) in
            [(100, u64::MAX, MAX_WINDOW), (100, 3 << 20, 4 << 20), (100, 1000, 1 << 20), (1, u64::MAX, 1 << 20)]
        {
            let window = Window::new(Arc::default(), Duration::from_millis(milliseconds));
            window.reserve_stream(1).unwrap().grow_window(body_length);
            assert_eq!(window.get_size(), expected, "{milliseconds} ms, {body_length} bytes");
        }
    }

    #[test]
    fn only_a_fast_body_is_near_the_window_limit() {
        let stream = Window::new(Arc::default(), Duration::from_millis(100)).reserve_stream(1).unwrap();
        for (length, milliseconds, expected) in [(1000, 0, false), (1 << 18, 0, true), (1 << 20, 10_000, false)] {
            assert_eq!(stream.is_near_window_limit(length, Duration::from_millis(milliseconds)), expected);
        }
    }

    #[test]
    fn streams_share_the_budget_and_return_it() {
        let budget = Arc::<WindowBudget>::default();
        let window = Window::new(budget.clone(), Duration::from_secs(1));
        let mut streams: Vec<_> = (0..20).map(|_| window.reserve_stream(20).unwrap()).collect();
        assert!(window.reserve_stream(20).is_none());
        streams[0].grow_window(u64::MAX);
        assert_eq!(window.get_size(), 4 << 20);
        streams.extend(std::iter::from_fn(|| window.reserve_stream(100)));
        assert_eq!(streams.len(), 32);
        assert!(Window::new(budget.clone(), Duration::ZERO).reserve_stream(1).is_some());
        streams.truncate(1);
        streams[0].grow_window(u64::MAX);
        assert_eq!(window.get_size(), MAX_WINDOW);
        drop(streams);
        assert_eq!(*lock(&budget.0), 0);
    }
}
