//! Connectors as sources, with the shipped examples against servers that page as those services do.

use crate::support::MockResponse;
use crate::support::fixtures::integrations::feed::*;

#[test]
fn no_poll_is_due_until_a_rate_limit_has_ended() {
    let spent = || MockResponse::from_body("over the limit").with_status(429).with_header("retry-after", "3000");
    let (mut env, server) = start_json_server(spent, "interval = '1m'");
    env.run_muse(["poll"]).assert_exit_code(1).assert_stderr_contains("a pause of 50m");
    env.set_clock("+45m");
    env.run_muse(["poll"]).assert_success();
    assert_eq!(server.list_requests().len(), 1);
    for (offset, count) in [("+55m", 2), ("-1d", 3)] {
        env.set_clock(offset);
        env.run_muse(["poll"]).assert_exit_code(1);
        assert_eq!(server.list_requests().len(), count, "at {offset}");
    }
    env.run_muse(["poll", "--force"]).assert_exit_code(1);
    assert_eq!(server.list_requests().len(), 4);
}
