//! Rounds for tests that kill muse at seeded random times. `just soak` selects them by `kill` in the test name.

use std::ops::Range;

use super::files::compute_sha256_hex;

/// The round indices: `default_count` of them, unless `MUSE_SOAK_ROUNDS` is set.
pub fn list_rounds(default_count: u64) -> Range<u64> {
    0..read_setting("MUSE_SOAK_ROUNDS", default_count)
}

/// A number from 0 to 1 that depends only on `round` and `MUSE_SOAK_SEED`.
pub fn get_random_fraction(round: u64) -> f64 {
    let digest = compute_sha256_hex(format!("{} {round}", read_setting("MUSE_SOAK_SEED", 1)).as_bytes());
    f64::from(u16::from_str_radix(&digest[..4], 16).unwrap()) / f64::from(u16::MAX)
}

fn read_setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}
