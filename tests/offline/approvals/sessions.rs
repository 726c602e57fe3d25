//! Changes reach a running session by its next request.

use super::fixture::{Fixture, build_curl_command};
use crate::support::wait_until;

#[test]
fn a_grant_and_its_revocation() {
    let fixture = Fixture::new("");
    let mut session = fixture.start_session();
    assert_eq!(session.request_with_curl("/items", "-d 1"), "403");
    fixture.run_muse(["grant", "api", "write", "--scope", "perpetual"]).assert_success();
    assert_eq!(session.request_with_curl("/items", "-d 1"), "200");
    assert!(fixture.list_pending().is_empty(), "what was sent is no longer waiting");
    fixture.run_muse(["revoke", "api"]).assert_success();
    assert_eq!(session.request_with_curl("/items", "-d 1"), "403");
}

#[test]
fn a_rotation() {
    let mut fixture = Fixture::new("");
    let mut session = fixture.start_session();
    assert_eq!(session.request_with_curl("/items", ""), "200");
    let rotated = "rotated-5be1d07c4a9e3f28";
    fixture.env.set_env("API_TOKEN", rotated);
    fixture.run_muse(["apply", "--yes"]).assert_success();
    let echo = session.run(&build_curl_command("/echo", ""));
    assert!(echo.starts_with("Bearer ") && !echo.contains(rotated), "{echo}");
    assert_eq!(fixture.server.list_requests()[1].get_header("authorization"), format!("Bearer {rotated}"));
}

#[test]
fn a_narrower_apply() {
    let fixture = Fixture::new("write = 'allow'");
    let mut session = fixture.start_session();
    assert_eq!(session.request_with_curl("/items", "-d 1"), "200");
    fixture.apply_config(&fixture.build_config(""));
    assert_eq!([session.request_with_curl("/items", "-d 1"), session.request_with_curl("/items", "")], ["403", "200"]);
    fixture.apply_config(&fixture.build_config("read = 'deny'"));
    assert_eq!(session.request_with_curl("/items", ""), "403");
}

#[test]
fn a_narrower_apply_between_two_requests_on_one_connection() {
    let fixture = Fixture::new("");
    let mut session = fixture.start_session();
    // curl waits with its first reply until the pipe is read.
    let first = "-w '%{http_code}:%{num_connects} ' -o gate -o /dev/null https://api.example.com/v1/first";
    session.start_script(&format!("mkfifo gate; {}", build_curl_command("/second", first)));
    wait_until("the first request", || (fixture.count_requests() == 1).then_some(()));
    fixture.apply_config(&fixture.build_config("read = 'deny'"));
    std::fs::read(fixture.project.join("gate")).unwrap();
    assert_eq!(session.read_result(), "200:1 403:0 ");
}

#[test]
fn a_deny_applied_while_a_request_is_held() {
    let fixture = Fixture::new("[policy]\nwait = '10m'");
    let mut session = fixture.start_session();
    session.start_script(&build_curl_command("/items", "-d 1"));
    let id = fixture.wait_for_approval_id();
    fixture.apply_config(&fixture.build_config("deny = ['POST /items']\n[policy]\nwait = '10m'"));
    fixture.run_muse(["approve", &id]).assert_success();
    let reply = session.read_result();
    assert!(reply.contains("denied") && fixture.count_requests() == 0, "{reply}");
}
