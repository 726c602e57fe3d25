//! Refreshes that meet a crash, a bad disk, a bad server or a bad clock.

use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};

use super::service::{KEY, format_access_token};
use super::*;
use crate::support::fixtures::oauth::faults::*;
use crate::support::{MockResponse, soak, wait_until};

/// No client can keep a token that the service has spent and whose successor never arrived. All else must survive.
#[test]
fn a_kill_during_a_refresh_loses_nothing_that_the_service_has_not_spent() {
    let fixture = Fixture::new(&format!("{SLACK}[connectors.github]\n"));
    fixture.set_secret("github", KEY).assert_success();
    let make_due = || {
        let current = json!({ "refresh_token": fixture.service.lock_state().refresh });
        fixture.set_secret("slack --no-verify", &merge_objects(build_grant(), current).to_string()).assert_success();
    };
    make_due();
    let started = Instant::now();
    fixture.run_muse(CALL).assert_success();
    let whole_run = started.elapsed();
    let mut losses = 0;
    for round in soak::list_rounds(12) {
        make_due();
        let issued = fixture.service.lock_state().issued;
        let mut victim = fixture.spawn(CALL);
        thread::sleep(whole_run.mul_f64(soak::get_random_fraction(round)));
        victim.kill().unwrap();
        victim.wait().unwrap();

        let next = fixture.run_muse(CALL);
        let context = format!("round {round}: {next}");
        assert_eq!(fixture.service.lock_state().issued, issued + 1, "{context}");
        if next.code != Some(0) {
            losses += 1;
            assert!(
                !fixture.service.list_presented_credentials().contains(&format_access_token(issued + 1)),
                "used before stored; {context}"
            );
            next.assert_exit_code(1)
                .assert_stderr_contains("invalid_refresh_token")
                .assert_stderr_contains("muse secret set slack");
        }
    }
    println!("{losses} kills fell between the service's answer and the vault");
    fixture.run_muse("verify github").assert_success();
    assert_eq!(fixture.list_stored_names(), ["github", "slack"]);
}

#[test]
fn a_refresh_outlives_its_client_and_holds_up_no_other_connector() {
    let fixture = Fixture::with_grant("slack", &format!("{SLACK}[connectors.github]\n"));
    fixture.set_secret("github --no-verify", KEY).assert_success();
    let gate = fixture.service.token_gate.lock().unwrap();
    let script = "muse run slack auth.test & until [ -e spent ]; do sleep 0.02; done
        kill -9 $!; muse run github user && touch served";
    let mut session = fixture.env.build_muse_command(["exec", "--", "sh", "-c", script]);
    let session = session.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    fixture.service.wait_for_issued_tokens(1);
    fixture.env.write_file("spent", "");
    wait_until("the other connector's call", || fixture.env.project.join("served").exists().then_some(()));
    // Time for a session that wouldn't wait to end.
    thread::sleep(Duration::from_millis(300));
    drop(gate);
    wait_for_child(session).assert_success();
    fixture.run_muse(CALL).assert_success();
    assert_eq!(fixture.service.list_token_requests().len(), 1);
}

#[test]
fn an_interrupt_waits_until_the_successor_is_stored() {
    let fixture = Fixture::with_grant("slack", SLACK);
    let gate = fixture.service.token_gate.lock().unwrap();
    let mut run = fixture.spawn(CALL);
    fixture.service.wait_for_issued_tokens(1);
    kill_process(Pid::from_child(&run), Signal::TERM).unwrap();
    drop(gate);
    assert_eq!(run.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    fixture.run_muse(CALL).assert_success();
    assert_eq!(fixture.service.list_presented_credentials(), [format_access_token(1)]);
}

#[test]
fn no_token_is_spent_when_its_successor_could_not_be_stored() {
    let fixture = Fixture::with_grant("slack", &format!("{SLACK}[connectors.github]\n"));
    fixture.set_secret("github --no-verify", &KEY.repeat(2500)).assert_success();
    // Files may grow to 32 KiB, which is enough for the audit log and not for this vault.
    let mut cramped = fixture.env.build_command("sh");
    cramped.args(["-c", "trap '' XFSZ; ulimit -f 64; exec muse run slack auth.test"]);
    CommandOutput::from_command(cramped, "")
        .assert_exit_code(1)
        .assert_stderr_contains("can't write")
        .assert_stderr_contains("vault.age");
    assert_eq!(fixture.service.server.count_connections(), 0);
    fixture.run_muse(CALL).assert_success();
}

#[test]
fn no_token_is_spent_when_the_request_cannot_be_audited() {
    let fixture = Fixture::with_grant("slack", SLACK);
    let audit = fixture.env.get_state_directory().join("audit");
    fs::remove_dir_all(&audit).unwrap();
    fs::write(&audit, "").unwrap();
    fixture.run_muse(CALL).assert_exit_code(1);
    assert_eq!(fixture.service.server.count_connections(), 0);
}

#[test]
fn a_misbehaving_token_endpoint_costs_nothing_and_is_never_quoted() {
    let fixture = Fixture::with_grant("slack", SLACK);
    let queued_responses = [
        (
            MockResponse::from_body("").with_status(307).with_header("location", "https://login.example.com/token"),
            "answered 307",
        ),
        (MockResponse::from_body(FIRST_REFRESH).with_status(503), "answered 503"),
        (MockResponse::from_body(format!("<p>{FIRST_REFRESH}")), "other than JSON"),
        (MockResponse::from_json(json!({ "error": &CLIENT_SECRET[..15] })), "answered with an error"),
        (MockResponse::from_json(json!({ "access_token": "a\r\nb: 5ec4e7" })), "gave none"),
        (MockResponse::from_json(json!({ "access_token": KEY, "padding": " ".repeat(70_000) })), "over 64 KiB"),
    ];
    let count = queued_responses.len();
    for (queued_response, message) in queued_responses {
        fixture.service.lock_state().queued_responses.push_back(queued_response);
        fixture.run_muse(CALL).assert_exit_code(1).assert_stderr_contains(message);
    }
    fixture.run_muse(CALL).assert_success();
    let hosts: Vec<_> = fixture.service.list_token_requests().into_iter().map(|request| request.host).collect();
    assert_eq!(hosts, vec!["slack.com"; count + 1]);
    fixture.run_muse("audit --json").assert_success();
}

/// Slack honours a spent refresh token for a short while, which is over by the next run.
#[test]
fn a_refresh_whose_reply_is_lost_goes_again_at_once_and_only_once() {
    let fixture = Fixture::with_grant("slack", SLACK);
    let lose_a_reply = || {
        let (cut, feed) = MockResponse::create_streamed();
        feed.send(Err(std::io::ErrorKind::BrokenPipe.into())).unwrap();
        fixture.service.lock_state().queued_responses.push_back(cut);
    };
    (0..3).for_each(|_| lose_a_reply());
    fixture.run_muse(CALL).assert_exit_code(1).assert_stderr_contains("can't refresh the token of slack");
    assert_eq!(fixture.service.list_token_requests().len(), 2);
    fixture.run_muse(CALL).assert_success();
    assert_eq!(fixture.service.list_presented_credentials(), [format_access_token(1)]);
}

#[test]
fn a_token_that_still_works_outlasts_an_outage_of_the_token_endpoint() {
    let fixture = Fixture::new(SLACK);
    let soon = json!({ "access_token": KEY, "expires_at": jiff::Timestamp::now().as_second() + 280 });
    fixture.set_secret("slack --no-verify", &merge_objects(build_grant(), soon).to_string()).assert_success();
    fixture.service.lock_state().queued_responses.push_back(MockResponse::from_body("").with_status(503));
    fixture.run_muse(CALL).assert_success();
    fixture.run_muse(CALL).assert_success();
    assert_eq!(fixture.service.list_presented_credentials(), [KEY.to_owned(), format_access_token(1)]);
}
