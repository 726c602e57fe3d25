//! One request, from being asked to being sent.

use std::fs;

use base64::prelude::{BASE64_URL_SAFE, Engine};
use serde_json::{Value, json};

use super::fixture::{Fixture, HELLO, JSON, build_curl_command, build_post_arguments};
use crate::support::Transcript;
use crate::support::{TOKEN, wait_until};

#[test]
fn an_approval_covers_its_request_once() {
    let fixture = Fixture::new("");
    let refused = fixture.post_slack_message(HELLO).assert_exit_code(4);
    let id = fixture.wait_for_approval_id();
    refused.assert_stderr_contains(&format!("muse approve {id}"));
    fixture
        .run_muse(["approvals"])
        .assert_success()
        .assert_stdout_contains(&id)
        .assert_stdout_contains("post to C0123: hello");
    assert_eq!(fixture.count_requests(), 0);

    fixture.run_muse(["approve", &id]).assert_success();
    assert_eq!(fixture.list_pending(), [] as [Value; 0]);
    fixture.post_slack_message(HELLO).assert_success();
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    assert_eq!(fixture.server.list_requests().iter().map(|request| request.get_text()).collect::<Vec<_>>(), [HELLO]);
    fixture.run_muse(["approve", &id]).assert_exit_code(1).assert_stderr_contains("already");
    fixture.run_muse(["approve", "00000000"]).assert_exit_code(1).assert_stderr_contains("muse approvals");
}

#[test]
fn the_agent_gets_a_403_that_it_can_act_on_and_cannot_answer_it() {
    let fixture = Fixture::new("");
    let mut session = fixture.start_session();
    let reply = session.run(&build_curl_command("/items", "-d one -i --suppress-connect-headers"));
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    assert!(head.contains(" 403") && head.to_lowercase().contains("muse-error: approval_needed"), "{head}");
    let (id, refusal) = (fixture.wait_for_approval_id(), serde_json::from_str::<Value>(body).unwrap());
    assert_eq!((&refusal["error"], &refusal["approval"]), (&json!("approval_needed"), &json!(id)));
    assert!(body.contains(&format!("muse approve {id}")), "{body}");

    let state = fixture.get_state_directory();
    for command in [format!("approve {id}"), "grant api write".into()] {
        assert!(session.run(&format!("muse {command} || echo refused")).ends_with("refused\n"));
        let outside = format!("env -u MUSE_SESSION muse --state-dir '{}' {command} || echo refused", state.display());
        assert!(session.run(&outside).ends_with("refused\n"));
    }
    assert_eq!(session.request_with_curl("/items", "-d one"), "403");
    fixture.run_muse(["approve", &id]).assert_success();
    assert_eq!(session.request_with_curl("/items", "-d one"), "200");
}

#[test]
fn an_approval_covers_nothing_but_that_request() {
    let fixture = Fixture::new("");
    let mut session = fixture.start_session();
    assert_eq!(session.request_with_curl("/items?to=a", "-d one"), "403");
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    for (path, arguments) in [
        ("/items?to=b", "-d one"),
        ("/others?to=a", "-d one"),
        ("/items?to=a", "-d two"),
        ("/items?to=a", "-d one -X PUT"),
        ("/items?to=a", "-d one -H 'Content-Type: text/csv'"),
        ("/items?to=a", "-d one -H 'Content-Encoding: br'"),
        ("/items?to=a", "-d one -H 'X-HTTP-Method-Override: DELETE'"),
        ("/items?to=a", "-d one -H 'X-On-Behalf-Of: admin'"),
    ] {
        assert_eq!(session.request_with_curl(path, arguments), "403", "{path} {arguments}");
    }
    assert_eq!(fixture.count_requests(), 0);
    let retry =
        "-d one -A other -H 'X-Request-Id: 2' -H 'Idempotency-Key: 2' -H 'X-Stainless-Retry-Count: 1' -H 'Date: now'";
    assert_eq!(session.request_with_curl("/items?to=a", retry), "200");
}

#[test]
fn a_retry_with_a_fresh_multipart_boundary_is_the_same_request() {
    let fixture = Fixture::new("");
    let mut session = fixture.start_session();
    assert_eq!(session.request_with_curl("/upload", "-F note=one"), "403");
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    assert_eq!(session.request_with_curl("/upload", "-F note=two"), "403");
    assert_eq!(session.request_with_curl("/upload", "-F note=one"), "200");
}

/// Limit: the body that is kept to show
#[test]
fn a_long_body_is_bound_whole_and_said_to_be_longer_than_shown() {
    let fixture = Fixture::new("");
    let start = "a".repeat(300_000);
    fixture.write_file("first", format!("{start}1"));
    fixture.write_file("second", format!("{start}2"));
    fixture.post("/items", "@first").assert_exit_code(4);
    let id = fixture.wait_for_approval_id();
    fixture
        .run_muse(["approvals", &id])
        .assert_success()
        .assert_stdout_contains("ONLY THE FIRST 131072 OF THE BODY'S 300001 BYTES");
    fixture.run_muse(["approvals", &id, "--body"]).assert_success().assert_stderr_contains("ONLY THE FIRST");
    assert_eq!(fixture.list_pending()[0]["body_truncated"], true);
    fixture.run_muse(["approve", &id]).assert_success();
    fixture.post("/items", "@second").assert_exit_code(4);
    fixture.post("/items", "@first").assert_success();
    assert_eq!(fixture.server.list_requests()[0].get_text(), format!("{start}1"));
}

#[test]
fn the_body_is_shown_on_request_and_as_it_is() {
    let fixture = Fixture::new("");
    fixture.write_file("blob", b"\xff\x00binary");
    fixture.post("/items", "@blob").assert_exit_code(4);
    let id = fixture.wait_for_approval_id();
    fixture.run_muse(["approvals"]).assert_success().assert_output_excludes("binary");
    fixture
        .run_muse(["approvals", "--body"])
        .assert_success()
        .assert_stdout_contains(r"| \xff\u{0}binary")
        .assert_stdout_contains(JSON);
    assert_eq!(fixture.build_muse_command(["approvals", &id, "--body"]).output().unwrap().stdout, b"\xff\x00binary");
    assert_eq!(fixture.list_json(&["approvals", &id])[0]["body_base64"], "/wBiaW5hcnk=");
}

#[test]
fn a_mail_is_shown_by_its_recipients_and_subject() {
    let fixture = Fixture::new("");
    let raw = BASE64_URL_SAFE.encode(concat!(
        "To: a@example.com\r\nBcc: b@example.org\r\nSubject: Figures\r\n",
        "Content-Type: multipart/mixed; boundary=x\r\n\r\n",
        "--x\r\nContent-Transfer-Encoding: base64\r\n\r\nQXMgYWdyZWVk\r\n",
        "--x\r\nContent-Disposition: attachment; filename=q3.csv\r\n\r\n1,2\r\n--x--\r\n",
    ));
    let url = "https://gmail.googleapis.com/gmail/v1/users/me/messages/send";
    fixture
        .run_muse(["run", "gmail", "POST", url, "-H", JSON, "-d", &json!({ "raw": raw }).to_string()])
        .assert_exit_code(4);
    fixture.run_muse(["approvals"]).assert_success().assert_stdout_contains("a@example.com, b@example.org: Figures");
    fixture
        .run_muse(["approvals", "--body"])
        .assert_success()
        .assert_stdout_contains("| As agreed")
        .assert_stdout_contains("| [attached: q3.csv, 3 bytes]");
}

/// Limit: a recipient in a summary
#[test]
fn a_recipient_is_never_shown_shorter_than_it_is_written() {
    let fixture = Fixture::new("");
    let long = format!("To: \"b@example.net {}\" <a@example.com>", "x".repeat(300));
    for (line, shown) in [
        (long.as_bytes(), "a@example.com"),
        (br#"To: "a\", <a@example.com>, " <b@example.net>"#, "b@example.net"),
        (br#"To: (") b@example.net, (") <a@example.com>"#, r#"(") b@example.net, (") <a@example.com>"#),
        (&b"To: One <a@example.com>,\r\n \"Two\" <b@example.com>"[..], "a@example.com, b@example.com"),
        (b"To: \"Sales, North\" <a@example.com>", "a@example.com"),
        (b"To: a@example.com(c).example.net", "a@example.com(c).example.net"),
        (b"To: a@example.com\r\n .example.net", "a@example.com .example.net"),
        (b"Cc: b@example.net <a@example.com>", "b@example.net <a@example.com>"),
        (b"Bcc: \"b\"@example.net", "\"b\"@example.net"),
        (b"bcc : \xff <b@example.net>", "b@example.net"),
    ] {
        let mail = json!({ "raw": BASE64_URL_SAFE.encode([line, b"\r\nSubject: Figures\r\n\r\nAs agreed"].concat()) });
        fixture.run_muse(["run", "gmail", "users/me/messages/send", "-d", &mail.to_string()]).assert_exit_code(4);
        let summary = fixture.list_pending()[0]["summary"].as_str().unwrap().to_owned();
        assert!(summary.ends_with(&format!("to {shown}: Figures")), "{summary}");
        fixture.run_muse(["deny", &fixture.wait_for_approval_id()]).assert_success();
    }
    let mail = json!({ "raw": BASE64_URL_SAFE.encode(long.replace('"', "") + "\r\n\r\nAs agreed") });
    fixture.run_muse(["run", "gmail", "users/me/messages/send", "-d", &mail.to_string()]).assert_exit_code(4);
    fixture
        .run_muse(["approvals"])
        .assert_success()
        .assert_stdout_contains("recipients muse can't see")
        .assert_output_excludes("b@example.net");
}

#[test]
fn a_push_is_shown_by_its_ref_and_repository() {
    let fixture = Fixture::new("");
    let config = fixture.build_config("[connectors.github]\ncredential = 'env:API_TOKEN'");
    fixture.apply_with_rebind(&config.replace("other.example.com", "github.com"));
    let command = format!("{} {} refs/heads/main\0report-status", "1".repeat(40), "2".repeat(40));
    fixture.write_file("push", format!("{:04x}{command}0000PACK", command.len() + 4));
    let (url, kind) = ("https://github.com/acme/app.git/git-receive-pack", "application/x-git-receive-pack-request");
    fixture
        .run_muse(["run", "github", "POST", url, "-H", &format!("content-type: {kind}"), "-d", "@push"])
        .assert_exit_code(4);
    fixture.run_muse(["approvals"]).assert_success().assert_stdout_contains("push refs/heads/main to acme/app");
}

#[test]
fn the_agents_text_stays_text() {
    let fixture = Fixture::new("");
    let text = "hi\u{1b}[2J\u{202e}\rforged\nforged";
    fixture.post_slack_message(&json!({ "channel": "C0123", "text": text }).to_string()).assert_exit_code(4);
    fixture.post("/items", text).assert_exit_code(4);
    let id = fixture.list_pending()[0]["id"].as_str().unwrap().to_owned();
    for args in [&["approvals"][..], &["approvals", "--body"], &["approve", &id], &["deny", &id]] {
        let shown = fixture.run_muse(args).assert_success().assert_stdout_contains(r"hi\u{1b}[2J\u{202e}\rforged");
        shown
            .assert_output_excludes("\u{1b}")
            .assert_output_excludes("\u{202e}")
            .assert_output_excludes("\r")
            .assert_output_excludes("\nforged");
    }
}

#[test]
fn identical_asks_collapse() {
    let fixture = Fixture::new("");
    for _ in 0..3 {
        fixture.post_slack_message(HELLO).assert_exit_code(4);
    }
    fixture.wait_for_approval_id();
    assert_eq!(fixture.list_pending()[0]["asks"], 3);
}

#[test]
fn a_denied_request_is_refused_without_asking_again() {
    let fixture = Fixture::new("");
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    let id = fixture.wait_for_approval_id();
    fixture.run_muse(["deny", &id]).assert_success();
    fixture.post_slack_message(HELLO).assert_exit_code(3);
    assert!(fixture.list_pending().is_empty() && fixture.count_requests() == 0);
    fixture.run_muse(["approve", &id]).assert_success();
    fixture.post_slack_message(HELLO).assert_success();
}

#[test]
fn a_held_request_goes_through_when_it_is_approved_or_granted_and_ends_when_it_is_denied() {
    let fixture = Fixture::new("[policy]\nwait = '10m'");
    let held = fixture.start(&build_post_arguments("/items", "1"));
    let id = fixture.wait_for_approval_id();
    assert_eq!(fixture.count_requests(), 0);
    fixture.run_muse(["approve", &id]).assert_success();
    held.wait_for_output().assert_success();

    let held = fixture.start(&build_post_arguments("/items", "2"));
    fixture.wait_for_approval_id();
    fixture.run_muse(["grant", "api", "write"]).assert_success();
    held.wait_for_output().assert_success();

    let held = fixture.start(&build_post_arguments("/items", "3"));
    fixture.run_muse(["deny", &fixture.wait_for_approval_id()]).assert_success();
    held.wait_for_output().assert_exit_code(3);
    assert_eq!(fixture.server.list_requests().iter().map(|request| request.get_text()).collect::<String>(), "12");
}

#[test]
fn one_approval_releases_one_of_two_identical_held_requests() {
    let fixture = Fixture::new("[policy]\nwait = '10m'");
    let held =
        [fixture.start(&build_post_arguments("/items", "1")), fixture.start(&build_post_arguments("/items", "1"))];
    wait_until("both to ask", || fixture.list_pending().first().filter(|approval| approval["asks"] == 2).map(drop));
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    fixture.run_muse(["deny", &fixture.wait_for_approval_id()]).assert_success();
    let mut codes = held.map(|process| process.wait_for_output().code);
    codes.sort();
    assert_eq!((codes, fixture.count_requests()), ([Some(0), Some(3)], 1));
}

#[test]
fn a_request_that_nobody_answers_in_time_stays_in_the_queue() {
    let fixture = Fixture::new("[policy]\nwait = '200ms'");
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    fixture.post_slack_message(HELLO).assert_success();
}

#[test]
fn a_held_request_whose_client_gave_up_is_sent_only_when_it_is_made_again() {
    let fixture = Fixture::new("[policy]\nwait = '10m'");
    let mut session = fixture.start_session();
    session.run(&format!("{} >/dev/null 2>&1 &", build_curl_command("/items", "-d 1")));
    let id = fixture.wait_for_approval_id();
    session.run("kill $!; wait");
    assert_eq!(session.request_with_curl("/later", ""), "200");
    fixture.run_muse(["approve", &id]).assert_success();
    // Time for a request that is still held to spend the approval.
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert_eq!(session.request_with_curl("/items", "-d 1 --max-time 30"), "200");
    assert_eq!(fixture.count_requests(), 2);
}

#[test]
fn watching_without_a_terminal_prints_each_request_once() {
    let fixture = Fixture::new("");
    fixture.post("/first", "1").assert_exit_code(4);
    let mut watch = fixture.start(&["approvals", "--watch", "--json"]);
    let mut printed = Transcript::from_reader(watch.get_child().stdout.take().unwrap());
    printed.wait_for_text("\n");
    fixture.post("/second", "1").assert_exit_code(4);
    assert!(printed.wait_for_text("\n").contains("/second"));
}

/// Limit: the notifier
#[test]
fn the_notifier_runs_outside_the_sandbox_by_argument_vector_and_not_too_often() {
    let fixture = Fixture::new("");
    let (notes, script) = (fixture.home.join("notes"), fixture.home.join("notify.sh"));
    fs::write(&script, format!("echo \"$#|$1|$MUSE_APPROVAL|$PWD|$2\" >> '{}'", notes.display())).unwrap();
    fixture.apply_config(
        &fixture.build_config(&format!("[policy]\nnotify = ['sh', '{}', 'two words']", script.display())),
    );
    let lines = |count: usize| {
        wait_until("the notifier", || fs::read_to_string(&notes).ok().filter(|text| text.lines().count() >= count))
    };

    let mut session = fixture.start_session();
    let say = format!(r#"muse run slack POST chat.postMessage -H '{JSON}' -d '{{"channel":"C1","text":"$(id); -x"}}'"#);
    session.run(&format!("{say}; {say}"));
    let id = fixture.wait_for_approval_id();
    assert_eq!(lines(1), format!("2|two words|{id}|/|muse approval {id} for slack: post to C1: $(id); -x\n"));

    session.run(&build_curl_command("/items/[1-20]", "-d 1 --no-globoff"));
    session.end_session();
    assert_eq!(fixture.list_pending().len(), 21);
    assert_eq!(lines(6).lines().count(), 6);
}

#[test]
fn the_notifier_finds_no_code_in_the_project_and_no_credential_in_its_environment() {
    let mut fixture = Fixture::new("");
    let (notes, script, project) =
        (fixture.home.join("notes"), fixture.home.join("notify.sh"), fixture.project.clone());
    fs::write(&script, format!("echo \"$PYTHONPATH|$API_TOKEN|$PATH\" > '{}'", notes.display())).unwrap();
    fixture.env.add_to_path(&project.join(".venv/bin")).set_env("PYTHONPATH", &project);
    fixture.apply_config(&fixture.build_config(&format!("[policy]\nnotify = ['sh', '{}']", script.display())));
    fixture.post("/items", "1").assert_exit_code(4);
    let noted = wait_until("the notifier", || fs::read_to_string(&notes).ok().filter(|text| text.ends_with('\n')));
    assert!(noted.starts_with("||/") && !noted.contains(".venv"), "{noted}");
}

#[test]
fn no_stored_secret_reaches_the_queue_or_the_log() {
    let fixture = Fixture::new("");
    let (path, header) = (format!("/items/{TOKEN}?note={TOKEN}"), format!("x-note: {TOKEN}"));
    fixture.run_muse(["run", "api", "POST", &path, "-H", &header, "-d", TOKEN]).assert_exit_code(4);
    fixture.post_slack_message(&json!({ "channel": "C0123", "text": TOKEN }).to_string()).assert_exit_code(4);
    fixture.run_muse(["grant", "api", "write", "--only", &format!("POST /items note={TOKEN}")]).assert_exit_code(2);
    fixture
        .run_muse(["approvals", "--body"])
        .assert_success()
        .assert_stdout_contains("x-note")
        .assert_output_excludes(TOKEN);
    fixture.run_muse(["deny", "--all"]).assert_success();
    let mut grep = fixture.build_command("grep");
    let found = grep.args(["-rlF", &TOKEN[..20]]).arg(fixture.get_state_directory()).output().unwrap();
    assert_eq!((found.status.code(), String::from_utf8(found.stdout).unwrap()), (Some(1), String::new()));
}
