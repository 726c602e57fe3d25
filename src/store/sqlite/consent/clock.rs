//! Clocks for which a jump of the system time neither extends a permission nor refills a rate limit.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use rustix::time::{ClockId, clock_gettime};

use crate::error::Result;

/// The stored reading is replaced when it is older than this, or when the system clocks drift by [`MAX_DRIFT_MS`].
const MAX_READING_AGE_MS: i64 = 60_000;
const MAX_DRIFT_MS: i64 = 50;

/// Two clocks that never run backward.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ClockReading {
    /// Advances with the wall clock or the uptime, whichever moved more. Deadlines are on this clock.
    pub expiry_ms: i64,
    /// Advances with the uptime. Rate limits use this clock.
    pub steady_ms: i64,
    /// The wall clock went backward across a reboot.
    pub is_elapsed_unknown: bool,
}

struct SystemClocks {
    boot_id: String,
    wall_ms: i64,
    uptime_ms: i64,
}

impl ClockReading {
    /// `connection` must be in a write transaction.
    pub fn read(connection: &Connection) -> Result<Self> {
        let system = SystemClocks::read();
        let mut select = connection.prepare_cached("SELECT boot, wall, uptime, eager, steady FROM consent_clock")?;
        let stored = select.query_row([], |row| {
            let previous = SystemClocks { boot_id: row.get(0)?, wall_ms: row.get(1)?, uptime_ms: row.get(2)? };
            Ok((previous, Self { expiry_ms: row.get(3)?, steady_ms: row.get(4)?, is_elapsed_unknown: false }))
        });
        let (now, should_store) = match stored.optional()? {
            Some((previous, reading)) => reading.advance(&previous, &system),
            None => (Self::default(), true),
        };
        if should_store {
            let row = params![system.boot_id, system.wall_ms, system.uptime_ms, now.expiry_ms, now.steady_ms];
            connection.execute("REPLACE INTO consent_clock VALUES (1, ?, ?, ?, ?, ?)", row)?;
        }
        Ok(now)
    }

    /// Returns the new reading, and whether to store it.
    fn advance(self, previous: &SystemClocks, current: &SystemClocks) -> (Self, bool) {
        let (wall_delta, uptime_delta) = (current.wall_ms - previous.wall_ms, current.uptime_ms - previous.uptime_ms);
        let is_same_boot = current.boot_id == previous.boot_id && uptime_delta >= 0;
        let (expiry_delta, steady_delta) = match is_same_boot {
            true => (wall_delta.max(uptime_delta), uptime_delta),
            false => (wall_delta.max(0), wall_delta.max(0)),
        };
        let reading = Self {
            expiry_ms: self.expiry_ms + expiry_delta,
            steady_ms: self.steady_ms + steady_delta,
            is_elapsed_unknown: !is_same_boot && wall_delta < 0,
        };
        let has_drifted = (wall_delta - uptime_delta).abs() > MAX_DRIFT_MS;
        (reading, !is_same_boot || uptime_delta > MAX_READING_AGE_MS || has_drifted)
    }

    pub fn compute_deadline(self, ttl: Duration) -> i64 {
        self.expiry_ms.saturating_add(ttl.as_millis().try_into().unwrap_or(i64::MAX))
    }

    /// The wall-clock time of `deadline`, truncated to seconds, provided that the wall clock doesn't jump.
    pub fn to_wall_time(self, deadline: i64) -> Timestamp {
        let wall_ms = Timestamp::now().as_millisecond().saturating_add(deadline - self.expiry_ms);
        Timestamp::from_second(wall_ms / 1000).unwrap_or(Timestamp::MAX)
    }

    pub fn get_current_second(self) -> Timestamp {
        self.to_wall_time(self.expiry_ms)
    }
}

impl SystemClocks {
    fn read() -> Self {
        static BOOT_ID: LazyLock<String> =
            LazyLock::new(|| std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());
        // Unlike Linux's monotonic clock, this one advances during suspend.
        #[cfg(target_os = "linux")]
        let uptime = clock_gettime(ClockId::Boottime);
        #[cfg(not(target_os = "linux"))]
        let uptime = clock_gettime(ClockId::Monotonic);
        let wall_ms = Timestamp::now().as_millisecond();
        Self { boot_id: BOOT_ID.clone(), wall_ms, uptime_ms: uptime.tv_sec * 1000 + uptime.tv_nsec / 1_000_000 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advance_clocks(boot_id: &str, wall_delta: i64, uptime_ms: i64) -> (i64, i64, bool) {
        let previous = SystemClocks { boot_id: "first".into(), wall_ms: 1_000_000, uptime_ms: 5000 };
        let current = SystemClocks { boot_id: boot_id.into(), wall_ms: previous.wall_ms + wall_delta, uptime_ms };
        let (now, _) = ClockReading::default().advance(&previous, &current);
        (now.expiry_ms, now.steady_ms, now.is_elapsed_unknown)
    }

    #[test]
    fn wall_clock_jump_neither_extends_a_permission_nor_refills_a_rate_limit() {
        assert_eq!(advance_clocks("first", 700, 5700), (700, 700, false));
        assert_eq!(advance_clocks("first", -900_000, 5700), (700, 700, false));
        assert_eq!(advance_clocks("first", 900_000, 5700), (900_000, 700, false));
    }

    #[test]
    fn wall_clock_is_trusted_across_a_reboot_only_if_it_advanced() {
        assert_eq!(advance_clocks("second", 900_000, 9000), (900_000, 900_000, false));
        assert_eq!(advance_clocks("second", -1, 9000), (0, 0, true));
    }
}
