//! Times as they are stored: Unix milliseconds.

use jiff::Timestamp;

/// Reads this machine's clock.
pub fn get_time_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn to_timestamp(time_ms: i64) -> Timestamp {
    Timestamp::from_millisecond(time_ms).unwrap_or_default()
}
