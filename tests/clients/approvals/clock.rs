//! Time passing and clocks jumping, through libfaketime.

use super::fixture::{Fixture, HELLO};
use crate::support::wait_until;

impl Fixture {
    /// Later commands see the wall clock moved by `offset`, such as `+2h`.
    pub fn set_clock(&mut self, offset: &str) {
        self.env.set_clock(offset);
    }
}

#[test]
fn an_expired_grant_does_not_come_back_with_the_clock() {
    let mut fixture = Fixture::new("");
    fixture.run_muse(["grant", "api", "write", "--ttl", "1h"]).assert_success();
    fixture.set_clock("+30m");
    fixture.post("/items", "1").assert_success();
    fixture.set_clock("+61m");
    fixture.post("/items", "1").assert_exit_code(4);
    fixture.set_clock("+0");
    fixture.post("/items", "1").assert_exit_code(4);

    fixture.run_muse(["grant", "api", "write", "--ttl", "1h"]).assert_success();
    fixture.post("/items", "1").assert_success();
}

#[test]
fn a_clock_set_back_does_not_prolong_a_grant() {
    let mut fixture = Fixture::new("");
    fixture.set_clock("+0");
    fixture.run_muse(["grant", "api", "write", "--ttl", "1s"]).assert_success();
    fixture.set_clock("-1d");
    wait_until("the grant to expire", || fixture.list_json(&["grants"]).is_empty().then_some(()));
    fixture.post("/items", "1").assert_exit_code(4);
}

#[test]
fn a_clock_set_ahead_does_not_refill_a_rate_limit() {
    let mut fixture = Fixture::new("rate_limit = '1/h'");
    fixture.get("/items").assert_success();
    fixture.set_clock("+2h");
    fixture.get("/items").assert_exit_code(3);
}

/// Limit: a pending request; an unused approval; a denial
#[test]
fn pending_requests_approvals_and_denials_expire() {
    let mut fixture = Fixture::new("");
    fixture.post("/denied", "1").assert_exit_code(4);
    fixture.run_muse(["deny", &fixture.wait_for_approval_id()]).assert_success();
    fixture.post("/approved", "1").assert_exit_code(4);
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    let id = fixture.wait_for_approval_id();
    fixture.set_clock("+61m");
    assert!(fixture.list_pending().is_empty());
    fixture.run_muse(["approve", &id]).assert_exit_code(1).assert_stderr_contains("expired");
    fixture.post("/approved", "1").assert_exit_code(4);
    fixture.post("/denied", "1").assert_exit_code(4);
}

#[test]
fn a_clock_set_far_ahead_does_not_empty_the_log() {
    let mut fixture = Fixture::new("");
    fixture.get("/before").assert_success();
    for offset in ["+2y", "+0"] {
        fixture.set_clock(offset);
        fixture.run_muse(["grant", "api", "read"]).assert_success();
    }
    fixture.run_muse(["audit"]).assert_success().assert_stdout_contains("/before");
    fixture.run_muse(["audit", "verify"]).assert_success();
}
