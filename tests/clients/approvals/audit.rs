//! What is recorded, and reading it back.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::fixture::{Fixture, HELLO};
use crate::support::Transcript;
use crate::support::fixtures::approvals::audit::*;
use crate::support::{MockResponse, MockServer};

#[test]
fn records_are_filtered_by_connector_verdict_session_and_time() {
    let mut fixture = Fixture::new("deny = ['GET /no']");
    fixture.get("/a").assert_success();
    fixture.get("/no").assert_exit_code(3);
    fixture.set_clock("+3h");
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    fixture.get("/b").assert_success();
    let all = fixture.list_json(&["audit", "--event", "request"]);
    let paths =
        |filter: &[&str]| get_column(&fixture.list_json(&[&["audit", "--event", "request"], filter].concat()), "path");
    assert_eq!(paths(&["--connector", "slack"]), ["/api/chat.postMessage"]);
    assert_eq!(paths(&["--connector", "slac"]), [""; 0]);
    assert_eq!(paths(&["--verdict", "deny"]), ["/v1/no"]);
    assert_eq!(paths(&["--verdict", "allow", "--connector", "api", "-n", "1"]), ["/v1/b"]);
    assert_eq!(paths(&["--session", &all[0]["session"].as_str().unwrap()[..6]]), ["/v1/a"]);
    assert_eq!(paths(&["--until", "1h"]), ["/v1/a", "/v1/no"]);
    assert_eq!(paths(&["--since", "1h"]), ["/api/chat.postMessage", "/v1/b"]);
    assert_eq!(paths(&["--since", all[3]["time"].as_str().unwrap()]), ["/v1/b"]);
    assert_eq!(paths(&["--since", "2020-01-01"]).len(), 4);
    fixture.run_muse(["audit", "--since", "soon"]).assert_exit_code(2).assert_stderr_contains("how long ago");
}

#[test]
fn following_prints_new_records_and_an_outcome_that_comes_late() {
    let mut fixture = Fixture::new("");
    let (feeds, fed) = std::sync::mpsc::channel();
    fixture.server = MockServer::start_tls(move |_| {
        let (reply, feed) = MockResponse::create_streamed();
        feeds.send(feed).unwrap();
        reply.with_status(202)
    });
    fixture.apply_with_rebind(&fixture.build_config(""));
    let mut follower = fixture.start(&["audit", "--follow"]);
    let mut printed = Transcript::from_reader(follower.get_child().stdout.take().unwrap());
    printed.wait_for_text("apply");

    let slow = fixture.start(&["run", "api", "GET", "/slow"]);
    printed.wait_for_text("/v1/slow  (");
    drop(fed.recv().unwrap());
    slow.wait_for_output().assert_success();
    printed.wait_for_text("/v1/slow -> 202");
    fixture.set_clock("+2d");
    fixture.run_muse(["grant", "api", "read"]).assert_success();
    printed.wait_for_text("any read");
}

/// Limit: age and size
#[test]
fn retention_removes_old_records() {
    let mut fixture = Fixture::new("[retention]\naudit = '30d'");
    fixture.get("/old").assert_success();
    let age = |fixture: &Fixture| {
        let oldest = File::options().append(true).open(&fixture.list_log_files()[0]).unwrap();
        oldest.set_modified(SystemTime::now() - Duration::from_secs(31 * 86_400)).unwrap();
    };
    fixture.set_clock("+1d");
    fixture.get("/recent").assert_success();
    age(&fixture);
    fixture.set_clock("+2d");
    fixture.get("/new").assert_success();
    fixture
        .run_muse(["audit"])
        .assert_success()
        .assert_output_excludes("/old")
        .assert_stdout_contains("/recent")
        .assert_stdout_contains("retention");
    fixture.run_muse(["audit", "verify"]).assert_success();
}
