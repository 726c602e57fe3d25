//! `muse secret set` and `muse verify`.

use super::service::{KEY, OTHER_KEY, format_access_token};
use super::*;
use crate::support::wait_until;

const WRONG: &str = "wrong-5ec4e7-key-1b7a";

#[test]
fn a_new_credential_is_checked_through_the_boundary() {
    let fixture = Fixture::new(SLACK);
    let report = fixture
        .set_secret("slack --json", KEY)
        .assert_success()
        .assert_stderr_contains("verified as robot, Acme")
        .parse_json();
    assert_eq!((&report["action"], &report["verified"]), (&json!("stored"), &json!(true)));
    assert_eq!(fixture.list_audited_requests(), ["slack GET slack.com/api/auth.test"]);
    fixture.set_secret("slack", OTHER_KEY).assert_success().assert_stderr_contains("rotated");
    assert_eq!(fixture.service.list_presented_credentials(), [KEY, OTHER_KEY]);
}

#[test]
fn a_failed_check_leaves_what_was_there() {
    let fixture = Fixture::new(&format!("{SLACK}[connectors.github]\n"));
    for (name, path, reason) in [("github", "user", "401"), ("slack", "auth.test", "invalid_auth")] {
        fixture
            .set_secret(name, WRONG)
            .assert_exit_code(1)
            .assert_stderr_contains(reason)
            .assert_stderr_contains("not enrolled");
        fixture.run_muse(&format!("run {name} {path}")).assert_exit_code(1).assert_stderr_contains("not enrolled");
        fixture.set_secret(name, KEY).assert_success();
        fixture
            .set_secret(name, WRONG)
            .assert_exit_code(1)
            .assert_stderr_contains("the previous one stays")
            .assert_stderr_contains("--no-verify");
        fixture.run_muse(&format!("run {name} {path}")).assert_success();
    }
    assert_eq!(fixture.list_stored_names(), ["github", "slack"]);
}

#[test]
fn no_verify_sends_nothing() {
    let fixture = Fixture::new(SLACK);
    fixture.set_secret("slack --no-verify", WRONG).assert_success().assert_stderr_contains("not checked");
    assert_eq!(fixture.service.server.count_connections(), 0);
    fixture
        .run_muse("verify")
        .assert_exit_code(1)
        .assert_stderr_contains("invalid_auth")
        .assert_stderr_contains("muse secret set slack");
}

#[test]
fn neither_a_check_under_way_nor_a_killed_one_displaces_the_previous_credential() {
    let fixture = Fixture::new(SLACK);
    fixture.set_secret("slack --no-verify", KEY).assert_success();
    let gate = fixture.service.api_gate.lock().unwrap();
    let mut setting = fixture.spawn("secret set slack");
    std::io::Write::write_all(&mut setting.stdin.take().unwrap(), WRONG.as_bytes()).unwrap();
    wait_until("the check", || fixture.service.list_presented_credentials().pop());
    assert_eq!(fixture.list_stored_names().len(), 2, "it is stored before it is checked");
    setting.kill().unwrap();
    setting.wait().unwrap();
    drop(gate);
    fixture.run_muse("run slack auth.test").assert_success();
    fixture.set_secret("slack", OTHER_KEY).assert_success();
    assert_eq!(fixture.list_stored_names(), ["slack"]);
}

#[test]
fn a_refresh_token_that_a_failed_check_spent_is_not_lost() {
    let fixture = Fixture::new(SLACK);
    fixture.set_secret("slack", KEY).assert_success();
    fixture.service.lock_state().outage = Some(("/", 403));
    fixture
        .set_secret("slack", &build_grant().to_string())
        .assert_exit_code(1)
        .assert_stderr_contains("muse keeps the next one");
    fixture.service.lock_state().outage = None;
    fixture.run_muse("run slack auth.test").assert_success();
    assert_eq!(fixture.service.list_presented_credentials().last().unwrap(), KEY);
    fixture.set_secret("slack", &build_grant().to_string()).assert_success().assert_stderr_contains("verified");
    assert_eq!(fixture.service.list_presented_credentials().last(), Some(&format_access_token(1)));
    assert_eq!(fixture.list_stored_names(), ["slack"]);
}

#[test]
fn verify_reports_on_every_connector() {
    let fixture = Fixture::new(
        "[connectors.api]\nkind = 'http'\nbase_url = 'https://api.example.com'\n[connectors.docs]\n\
         [connectors.drive]\nread = 'deny'\n[connectors.github]\n[connectors.gmail]\noptional = true\n\
         [connectors.slack]\nread = 'ask'\n",
    );
    for name in ["api", "docs", "drive", "github", "slack"] {
        fixture.set_secret(&format!("{name} --no-verify"), KEY).assert_success();
    }
    // As for an installation's token, which is no user's.
    fixture.service.lock_state().outage = Some(("/user", 403));
    let rows = fixture.run_muse("verify --json").assert_success().parse_json_lines();
    let results: Vec<_> = rows.iter().map(|row| row["result"].as_str().unwrap()).collect();
    assert_eq!(results, ["not checked", "ok", "not checked", "ok", "not enrolled", "ok"]);
    assert_eq!(rows[5]["account"], "robot, Acme");
    fixture.run_muse("verify gmail").assert_exit_code(1).assert_stderr_contains("muse login gmail");
    fixture.service.lock_state().access.clear();
    fixture
        .run_muse("verify docs slack")
        .assert_exit_code(1)
        .assert_stdout_contains("401")
        .assert_stdout_contains("invalid_auth");
}

#[test]
fn json_that_is_no_token_is_refused_by_its_cause() {
    let fixture = Fixture::new(GOOGLE);
    let whole = build_grant().to_string();
    let cases = [
        (whole[..whole.len() - 9].to_owned(), "cut short"),
        (whole.replace('"', "'"), "straight double quotes"),
        (format!("// mine\n{whole}"), "before its JSON"),
        (json!({ "installed": build_grant() }).to_string(), "muse login gmail --client-file"),
        (json!({ "type": "service_account", "private_key": KEY }).to_string(), "service account"),
        (json!({ "refresh_token": FIRST_REFRESH }).to_string(), "no `client_id`"),
        (json!({ "token": KEY, "api_key": OTHER_KEY }).to_string(), "another in `token`"),
        (json!({ "token": format!("{KEY}\r\nx: y") }).to_string(), "control character"),
        (json!({ "colour": KEY }).to_string(), "no `api_key`"),
    ];
    for (text, cause) in cases {
        fixture.set_secret("gmail", &text).assert_exit_code(2).assert_stderr_contains(cause);
    }
    assert!(fixture.list_stored_names().is_empty());
}
