use serde_json::json;

use super::Service;
use crate::support::fixtures::connectors::slack::*;
use crate::support::{MockResponse, TOKEN, wait_until};

#[test]
fn a_token_field_is_the_surrogate_or_the_request_is_refused() {
    let slack = start_slack("write = 'allow'");
    let status = "curl -s -o /dev/null -w '%{http_code} ' https://slack.com/api/chat.postMessage";
    let output = slack.run_shell(&format!(
        r#"{status} -d token=xoxb-theirs
        {status} -F token=xoxb-theirs
        {status} --json '{{"token":"xoxb-theirs"}}'
        {status} -d 'a=b;token=xoxb-theirs'
        {status} -d "token=$SLACK_TOKEN&text=hi"
        {status} -F "token=$SLACK_TOKEN" -F text=hi
        {status} -H "Authorization: Bearer $SLACK_TOKEN" --json '{{"token":"xoxb-theirs","text":"hi"}}'"#
    ));
    assert_eq!(output.stdout, "403 403 403 403 200 200 200 ");
    assert!(
        slack.server.list_requests().iter().all(|it| it.get_text().contains("hi") && !it.get_text().contains("token"))
    );
    slack.assert_all_bearer();
}

#[test]
fn a_private_file_is_downloaded_with_the_credential() {
    let slack = start_slack("");
    slack.run_shell(
        r#"curl -fsS -H "Authorization: Bearer $SLACK_TOKEN" https://files.slack.com/files-pri/T1-F1/a.pdf"#,
    );
    assert_eq!(slack.list_request_lines(), ["GET /files-pri/T1-F1/a.pdf"]);
    slack.assert_all_bearer();
}

#[test]
fn ok_false_fails_a_run() {
    let slack = start_slack("");
    slack.env.run_muse(["run", "slack", "auth.test"]).assert_success();
    slack.env.run_muse(["run", "slack", "users.info"]).assert_exit_code(1).assert_stderr_contains("user_not_found");
}

const STEP: &str =
    r#"step() { curl -s -o /dev/null -w '%{http_code} ' -H "Authorization: Bearer $SLACK_TOKEN" "$@"; }"#;

const FIRST_STEP: &str = "step https://slack.com/api/files.getUploadURLExternal";

#[test]
fn an_ask_rule_about_completing_an_upload_holds() {
    let slack = start_slack("allow = ['files.getUploadURLExternal']\nask = ['files.completeUploadExternal']");
    let complete = r#"step https://slack.com/api/files.completeUploadExternal -d 'files=[{"id":"F1"}]'"#;
    assert_eq!(
        slack.run_shell(&format!("{STEP}\n{FIRST_STEP}\nstep {UPLOAD_URL} -d a\n{complete}")).stdout,
        "200 200 403 "
    );
}

#[test]
fn the_rest_of_an_upload_lapses_with_a_narrower_apply() {
    let slack = start_slack("allow = ['files.getUploadURLExternal']");
    let wait = "touch started; until [ -e narrowed ]; do sleep 0.05; done";
    let script = format!("{STEP}\n{FIRST_STEP}\n{wait}\nstep {UPLOAD_URL} -d a");
    std::thread::scope(|scope| {
        let agent = scope.spawn(|| slack.run_shell(&script));
        let project = &slack.env.project;
        wait_until("the first step", || project.join("started").exists().then_some(()));
        let config = std::fs::read_to_string(project.join("muse.toml")).unwrap();
        slack.env.apply_config(&config.replace("allow = ['files.getUploadURLExternal']", ""));
        slack.env.write_file("narrowed", "");
        assert_eq!(agent.join().unwrap().stdout, "200 403 ");
    });
}

#[test]
fn a_token_that_slack_calls_expired_is_refreshed() {
    let slack = Service::new("[connectors.slack]", &HOSTS, |request| {
        MockResponse::from_json(match (request.get_path(), request.get_header("authorization")) {
            ("/api/oauth.v2.access", _) => json!({ "ok": true, "access_token": TOKEN, "expires_in": 43200 }),
            (_, bearer) if bearer.ends_with(TOKEN) => json!({ "ok": true }),
            _ => json!({ "ok": false, "error": "token_expired" }),
        })
    });
    let saved = json!({
        "access_token": "xoxe.xoxb-stale-70c1e5d2", "expiry": jiff::Timestamp::now() + jiff::SignedDuration::from_hours(6),
        "refresh_token": "xoxe-1-refresh-4be09a71", "client_id": "1.2", "client_secret": "client-secret-91d3f6b8",
    });
    slack.env.run_muse_with_input(["secret", "set", "slack", "--no-verify"], saved.to_string()).assert_success();
    slack.run_shell("muse run slack auth.test || true\nmuse run slack auth.test");
    assert_eq!(slack.list_request_lines(), ["GET /api/auth.test", "POST /api/oauth.v2.access", "GET /api/auth.test"]);
}
