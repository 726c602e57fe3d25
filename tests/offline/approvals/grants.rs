//! Standing approvals.

use super::fixture::{Fixture, HELLO, build_post_arguments};

#[test]
fn a_grant_is_for_one_request_by_default() {
    let fixture = Fixture::new("");
    fixture.run_muse(["grant", "api", "write"]).assert_success();
    fixture.run_muse(["grants"]).assert_success().assert_stdout_contains("once").assert_stdout_contains("any write");
    fixture.get("/items").assert_success();
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    fixture.post("/items", "1").assert_success();
    fixture.post("/items", "1").assert_exit_code(4);
    assert!(fixture.list_json(&["grants"]).is_empty());
}

#[test]
fn thirty_two_racing_processes_spend_a_grant_or_an_approval_exactly_once() {
    let fixture = Fixture::new("");
    let race = || {
        // Each reads its body from standard input, so all are running before any can send.
        let mut racers: Vec<_> = (0..32).map(|_| fixture.start(&build_post_arguments("/items", "@-"))).collect();
        racers.iter_mut().for_each(|racer| drop(racer.get_child().stdin.take()));
        let mut codes: Vec<_> = racers.into_iter().map(|racer| racer.wait_for_output().code.unwrap()).collect();
        codes.sort();
        assert_eq!(codes, [&[0][..], &[4; 31]].concat());
    };
    fixture.run_muse(["grant", "api", "write"]).assert_success();
    race();
    assert_eq!(fixture.count_requests(), 1);
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    race();
    assert_eq!(fixture.count_requests(), 2);
    fixture.run_muse(["audit", "verify"]).assert_success().assert_stdout_contains("0 running, 0 killed");
}

#[test]
fn a_perpetual_grant_lasts_until_it_is_revoked_and_spares_a_single_one() {
    let fixture = Fixture::new("");
    fixture.run_muse(["grant", "api", "write"]).assert_success();
    let lasting = &fixture.list_json(&["grant", "api", "write", "--scope", "perpetual"])[0];
    for _ in 0..3 {
        fixture.post("/items", "1").assert_success();
    }
    fixture.run_muse(["revoke", lasting["id"].as_str().unwrap()]).assert_success();
    assert_eq!(fixture.list_json(&["grants"]).iter().map(|grant| &grant["scope"]).collect::<Vec<_>>(), ["once"]);
    fixture.run_muse(["revoke", "api"]).assert_success();
    fixture.post("/items", "1").assert_exit_code(4);
}

#[test]
fn revoking_takes_back_an_unused_approval() {
    let fixture = Fixture::new("");
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    fixture.run_muse(["revoke", "--all"]).assert_success();
    fixture.post_slack_message(HELLO).assert_exit_code(4);
}

#[test]
fn denying_after_approving_takes_back_what_the_approval_granted() {
    let fixture = Fixture::new("");
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    let id = fixture.wait_for_approval_id();
    fixture.run_muse(["approve", &id, "--ttl", "1h"]).assert_success();
    fixture.run_muse(["deny", &id]).assert_success();
    fixture.post_slack_message(HELLO).assert_exit_code(3);
}

#[test]
fn reads_and_writes_are_granted_apart() {
    let fixture = Fixture::new("read = 'ask'");
    fixture.run_muse(["grant", "api", "read", "--ttl", "1h"]).assert_success();
    fixture.post("/items", "1").assert_exit_code(4);
    fixture.get("/items").assert_success();
    fixture.get("/items").assert_success();
}

#[test]
fn only_narrows_a_grant_and_what_it_leaves_out_does_not_spend_it() {
    let fixture = Fixture::new("");
    fixture.run_muse(["grant", "slack", "write", "--only", "chat.postMessage channel=C0123"]).assert_success();
    fixture.post_slack_message(r#"{"channel":"C9","text":"hello"}"#).assert_exit_code(4);
    fixture.post_slack_message(r#"{"channel":"C0123","channel":"C9"}"#).assert_exit_code(4);
    fixture.run_muse(["run", "slack", "POST", "chat.delete?channel=C0123"]).assert_exit_code(4);
    fixture.post_slack_message(HELLO).assert_success();
}

#[test]
fn a_session_grant_belongs_to_the_first_session_that_uses_it() {
    let fixture = Fixture::new("");
    fixture.run_muse(["grant", "api", "write", "--scope", "session"]).assert_success();
    let mut first = fixture.start_session();
    assert_eq!([first.request_with_curl("/a", "-d 1"), first.request_with_curl("/b", "-d 2")], ["200", "200"]);
    fixture.post("/a", "1").assert_exit_code(4);
    assert_eq!(fixture.list_json(&["grants"]).len(), 1);
    first.end_session();
    assert!(fixture.list_json(&["grants"]).is_empty());
}

#[test]
fn approving_for_the_session_covers_that_operation_in_that_session() {
    let fixture = Fixture::new("");
    let (mut asker, mut other) = (fixture.start_session(), fixture.start_session());
    assert_eq!(asker.request_with_curl("/items/*", "-d 1"), "403");
    assert_eq!(other.request_with_curl("/items/*", "-d 1"), "403");
    fixture.run_muse(["approve", &fixture.wait_for_approval_id(), "--scope", "session"]).assert_success();
    assert_eq!(
        [asker.request_with_curl("/items/*", "-d 1"), asker.request_with_curl("/items/*", "-d 2")],
        ["200", "200"]
    );
    assert_eq!(asker.request_with_curl("/items/7", "-d 1"), "403", "the agent's star is no wildcard");
    assert_eq!(asker.request_with_curl("/items/*", "-X DELETE"), "403");
    assert_eq!(other.request_with_curl("/items/*", "-d 1"), "403");
    drop(asker);
    assert!(fixture.list_json(&["grants"]).is_empty(), "a killed session's grant is gone too");
}

#[test]
fn a_session_that_has_ended_cannot_be_approved_but_an_hour_can() {
    let fixture = Fixture::new("");
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    let id = fixture.wait_for_approval_id();
    fixture.run_muse(["approve", &id, "--scope", "session"]).assert_exit_code(1).assert_stderr_contains("has ended");
    fixture.run_muse(["approve", &id, "--ttl", "1h"]).assert_success().assert_stdout_contains("write chat.postMessage");
    fixture.post_slack_message(r#"{"channel":"C9","text":"other"}"#).assert_success();
    fixture.run_muse(["run", "slack", "POST", "chat.delete"]).assert_exit_code(4);
}

#[test]
fn a_request_that_muse_cannot_read_is_approved_only_by_itself() {
    let fixture = Fixture::new("");
    fixture.run_muse(["run", "slack", "POST", "odd/method"]).assert_exit_code(4);
    fixture
        .run_muse(["approve", &fixture.wait_for_approval_id(), "--ttl", "1h"])
        .assert_exit_code(1)
        .assert_stderr_contains("this one request");
    assert!(fixture.list_json(&["grants"]).is_empty());
}

#[test]
fn exec_grant_serves_one_session_and_is_not_stored() {
    let fixture = Fixture::new("");
    let mut session = fixture.start_session_with(&["--grant", "api:POST /items kind=note"]);
    assert_eq!(
        [session.request_with_curl("/items", "-d kind=note"), session.request_with_curl("/items", "-d kind=note")],
        ["200", "200"]
    );
    assert_eq!(
        [session.request_with_curl("/items", "-d kind=bill"), session.request_with_curl("/others", "-d kind=note")],
        ["403", "403"]
    );
    fixture.post("/items", r#"{"kind":"note"}"#).assert_exit_code(4);
    assert!(fixture.list_json(&["grants"]).is_empty());
    fixture
        .run_muse(["audit", "--event", "grant"])
        .assert_success()
        .assert_stdout_contains("for this session: POST /items kind=note");
}

#[test]
fn a_deny_beats_every_approval_and_grant() {
    let fixture = Fixture::new("");
    let mut session = fixture.start_session_with(&["--grant", "api:POST /**"]);
    fixture.post("/items", "1").assert_exit_code(4);
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    fixture.run_muse(["grant", "api", "write", "--scope", "perpetual"]).assert_success();
    for denial in ["deny = ['POST /items']", "write = 'deny'"] {
        fixture.apply_config(&fixture.build_config(denial));
        fixture.post("/items", "1").assert_exit_code(3);
        assert_eq!(session.request_with_curl("/items", "-d 1"), "403", "{denial}");
    }
    assert_eq!(fixture.count_requests(), 0);
    fixture.run_muse(["grant", "api", "write"]).assert_success().assert_stderr_contains("doesn't beat");
}

#[test]
fn a_grant_does_not_survive_its_connector_being_pointed_elsewhere() {
    let fixture = Fixture::new("");
    let (home, elsewhere) = (fixture.build_config(""), Fixture::new(""));
    let without = home[..home.find("[connectors.api]").unwrap()].to_owned();
    for moved in [home.replace("https://api.", "https://other."), elsewhere.build_config(""), without] {
        fixture.post("/items", "1").assert_exit_code(4);
        fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
        fixture.run_muse(["grant", "api", "write", "--scope", "perpetual"]).assert_success();
        fixture.apply_with_rebind(&moved);
        assert!(fixture.list_json(&["grants"]).is_empty(), "{moved}");
        fixture.apply_with_rebind(&home);
    }
    fixture.post("/items", "1").assert_exit_code(4);

    fixture.run_muse(["grant", "api", "write"]).assert_success();
    fixture.apply_config(&fixture.build_config("deny = ['DELETE /**']"));
    fixture.post("/items", "1").assert_success();
}

#[test]
fn slips_are_refused_with_advice() {
    let fixture = Fixture::new("");
    fixture.run_muse(["grant", "slak", "write"]).assert_exit_code(2).assert_stderr_contains("did you mean `slack`");
    fixture.run_muse(["revoke", "slak"]).assert_exit_code(2).assert_stderr_contains("did you mean `slack`");
    fixture
        .run_muse(["grant", "api", "write", "--ttl", "10"])
        .assert_exit_code(2)
        .assert_stderr_contains("with its unit");
    fixture.run_muse(["grant", "api", "write", "--ttl", "0s"]).assert_exit_code(2);
    fixture
        .run_muse(["grant", "api", "write", "--only", "/items"])
        .assert_exit_code(2)
        .assert_stderr_contains("write a method");
    assert!(fixture.list_json(&["grants"]).is_empty());
}
