//! Folders, metrics and lists that hold too much.

use super::*;
use crate::support::fixtures::limits::sources::*;

/// Limit: a pause that the service names
#[test]
fn a_service_that_asks_for_a_year_s_pause_is_asked_the_next_day() {
    let (mut env, server) = start_counting_source("", |_| {
        MockResponse::from_body("").with_status(429).with_header("retry-after", "31536000")
    });
    for (offset, requests) in [("+0", 1), ("+23h", 1), ("+25h", 2)] {
        env.set_clock(offset);
        env.run_muse(["poll", "list"]);
        assert_eq!(server.list_requests().len(), requests, "at {offset}");
    }
}
