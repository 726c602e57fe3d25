//! The clock by which records age.

use crate::config::Period;

/// The most that records age from one sweep to the next. A clock that jumps years ahead must not empty the store.
const MAX_STEP_MS: i64 = 7 * 86_400_000;

/// Follows the system clock, except that it catches up with a forward jump gradually.
#[derive(Debug, Clone, Copy)]
pub struct RetentionClock {
    /// It never decreases, so that a system clock that was temporarily in the past doesn't leave it years behind.
    pub time_ms: i64,
    /// The system time of the last sweep.
    pub system_time_ms: i64,
}

impl RetentionClock {
    pub fn advance_to(self, system_time_ms: i64) -> Self {
        let step = (2 * (system_time_ms - self.system_time_ms)).clamp(0, MAX_STEP_MS);
        Self { time_ms: (self.time_ms + step).min(system_time_ms).max(self.time_ms), system_time_ms }
    }

    pub fn get_time_ms(self) -> i64 {
        self.time_ms.min(self.system_time_ms)
    }

    /// Records from before the returned time are older than `period`.
    pub fn compute_cutoff_ms(self, period: Period) -> i64 {
        self.get_time_ms().saturating_sub(i64::try_from(period.0.as_millis()).unwrap_or(i64::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLOCK: RetentionClock = RetentionClock { time_ms: 100_000, system_time_ms: 100_000 };

    #[test]
    fn forward_jump_advances_by_at_most_one_step() {
        assert_eq!(CLOCK.advance_to(160_000).compute_cutoff_ms(Period::seconds(10)), 150_000);
        assert_eq!(CLOCK.advance_to(100 * MAX_STEP_MS).get_time_ms(), 100_000 + MAX_STEP_MS);
    }

    #[test]
    fn backward_jump_does_not_delay_the_clock() {
        assert_eq!(CLOCK.advance_to(5).get_time_ms(), 5);
        assert_eq!(CLOCK.advance_to(5).advance_to(101_000).get_time_ms(), 101_000);
    }
}
