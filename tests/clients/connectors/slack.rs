use super::{Service, build_connector_table};
use crate::support::compute_sha256_hex;
use crate::support::fixtures::connectors::slack::*;
use crate::support::{MockResponse, TOKEN};
use crate::tools;

const ALLOW: &str = "allow = ['chat.postMessage channel=C0123']";
const CLIENT: &str = "from slack_sdk import WebClient\nslack = WebClient(os.environ['SLACK_BOT_TOKEN'])\n";
const UPLOAD: &str = "slack.files_upload_v2(content='the-file', filename='a.txt', channel='C0123')";

#[test]
fn the_python_client_reads_and_posts_only_where_allowed() {
    let slack = start_slack(ALLOW);
    slack.run_python(&format!(
        "{CLIENT}
slack.conversations_history(channel='C9')
refused(lambda: slack.chat_postMessage(channel='C9', text='no'))
slack.chat_postMessage(channel='C0123', text='yes')"
    ));
    assert_eq!(slack.list_request_lines(), ["POST /api/conversations.history", "POST /api/chat.postMessage"]);
    slack.assert_all_bearer();
}

#[test]
fn a_write_that_the_async_client_sends_as_get_is_stopped() {
    let slack = start_slack(ALLOW);
    slack.run_python(
        "import asyncio
from slack_sdk.web.async_client import AsyncWebClient
slack = AsyncWebClient(os.environ['SLACK_BOT_TOKEN'])
asyncio.run(slack.conversations_list())
refused(lambda: asyncio.run(slack.dnd_setSnooze(num_minutes=5)))
asyncio.run(slack.chat_postMessage(channel='C0123', text='yes'))",
    );
    assert_eq!(slack.list_request_lines(), ["GET /api/conversations.list", "POST /api/chat.postMessage"]);
    slack.assert_all_bearer();
}

#[test]
fn the_node_client_works_and_its_token_field_stays_behind() {
    let mut slack =
        start_slack("write = 'deny'\nallow = ['chat.postMessage channel=C0123', 'files.getUploadURLExternal']");
    slack.env.allow_node_memory();
    let script = "const assert = require('assert');
const { WebClient } = require('@slack/web-api');
const token = process.env.SLACK_BOT_TOKEN;
const slack = new WebClient(token, { retryConfig: { retries: 0 } });
(async () => {
  await slack.conversations.history({ token, channel: 'C9' });
  await assert.rejects(slack.chat.postMessage({ channel: 'C9', text: 'no' }), { statusCode: 403 });
  await slack.chat.postMessage({ channel: 'C0123', text: 'yes' });
  await slack.files.uploadV2({ content: 'the-file', filename: 'a.txt' });
})();";
    slack.env.write_file("agent.js", script);
    let modules = tools::install_npm_packages(&["@slack/web-api@8.8.0"]);
    slack.run_shell(&format!("NODE_PATH={modules:?} {:?} agent.js", tools::install_node().join("node")));
    assert_eq!(slack.list_request_lines()[..2], ["POST /api/conversations.history", "POST /api/chat.postMessage"]);
    assert_eq!(slack.list_request_lines()[3..], ["POST /upload/v1/abc", "POST /api/files.completeUploadExternal"]);
    assert_eq!(slack.server.list_requests()[0].get_text(), "channel=C9");
    slack.assert_all_bearer();
}

#[test]
fn an_upload_takes_one_approval_and_covers_nothing_else() {
    let slack = start_slack("");
    slack.run_python(&format!("{CLIENT}refused(lambda: {UPLOAD})"));
    let approval = slack.env.run_muse(["approvals", "--json"]).assert_success().parse_json()["id"].to_string();
    slack.env.run_muse(["approve", approval.trim_matches('"')]).assert_success();
    slack.run_python(&format!(
        "{CLIENT}{UPLOAD}
refused(lambda: slack.files_completeUploadExternal(files=[{{'id': 'F1'}}], channel_id='C9'))
import urllib.request
refused(lambda: urllib.request.urlopen('{UPLOAD_URL}', b'again'))"
    ));
    slack.env.run_muse(["grant", "slack", "write"]).assert_success();
    slack.run_python(&format!(
        "{CLIENT}slack.files_getUploadURLExternal(filename='a.txt', length=8)
refused(lambda: slack.files_completeUploadExternal(files=[{{'id': 'F1'}}, {{'id': 'F2'}}]))"
    ));
    let steps = ["/api/files.getUploadURLExternal", "/upload/v1/abc", "/api/files.completeUploadExternal"];
    assert_eq!(slack.list_request_lines()[..3], steps.map(|path| format!("POST {path}")));
    assert_eq!(slack.server.list_requests()[1].get_text(), "the-file");
}

#[test]
fn no_byte_of_a_file_goes_to_another_host() {
    const ELSEWHERE: &str = "https://elsewhere.example.com/upload/v1/abc";
    let tables = build_connector_table("slack", "write = 'allow'\n[egress]\nread = ['POST elsewhere.example.com/**']");
    let named = Service::new(&tables, &HOSTS, |request| handle_request(request, ELSEWHERE));
    let redirected = Service::new(&tables, &HOSTS, |request| match request.host.as_str() {
        "files.slack.com" => MockResponse::from_body("").with_status(307).with_header("location", ELSEWHERE),
        _ => handle_request(request, UPLOAD_URL),
    });
    for slack in [named, redirected] {
        // As `files_upload_v2` does, but with a client that follows a 307.
        slack.run_python(&format!(
            "{CLIENT}import requests
step = lambda: slack.files_getUploadURLExternal(filename='a.txt', length=8)['upload_url']
refused(lambda: requests.post(step(), data=b'the-file').raise_for_status())"
        ));
        assert!(slack.server.list_requests().iter().all(|request| request.host != "elsewhere.example.com"));
    }
}

#[test]
fn each_workspace_has_its_own_credential_and_policy() {
    const OTHER: &str = "xoxb-other-5b1f0c9e7d3a4862";
    let work = "[connectors.work]\nkind = 'slack'\nworkspace = 'Acme Corp'\ncredential = 'env:OTHER'\nwrite = 'allow'";
    let slack = Service::with_secrets(&build_connector_table("slack", work), &HOSTS, &[("OTHER", OTHER)], |it| {
        handle_request(it, UPLOAD_URL)
    });
    slack.run_python(&format!(
        "{CLIENT}
assert os.environ['WORK_TOKEN'].startswith('xoxb-')
slack.auth_test()
refused(lambda: slack.chat_postMessage(channel='C1', text='no'))
WebClient(os.environ['WORK_TOKEN']).chat_postMessage(channel='C1', text='yes')"
    ));
    let carried: Vec<_> =
        slack.server.list_requests().iter().map(|it| it.get_header("authorization").to_owned()).collect();
    assert_eq!(carried, [format!("Bearer {TOKEN}"), format!("Bearer {OTHER}")]);
    let digest = compute_sha256_hex(b"Acme Corp");
    slack
        .env
        .run_muse(["secret", "list", "--json"])
        .assert_success()
        .assert_stdout_contains(&format!("\"slack-acme-corp-{}\"", &digest[..16]));
    slack.env.run_muse(["secret", "remove", &format!("slack-acme-corp-{}", &digest[..16])]).assert_success();
    slack.env.run_muse(["run", "work", "auth.test"]).assert_stderr_contains("not enrolled");
    slack.env.run_muse(["run", "slack", "auth.test"]).assert_success();
}
