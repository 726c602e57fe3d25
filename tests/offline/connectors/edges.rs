//! Operations whose class their method and path alone would get wrong.

use super::{Service, build_connector_table};
use crate::support::{MockResponse, TOKEN};

/// Each case is a method and what follows `base`, then the verdict where writes are asked and where they are allowed.
#[track_caller]
fn assert_verdicts(kind: &str, base: &str, headers: &[&str], cases: &[(&str, [&str; 2])]) {
    for (index, write) in ["ask", "allow"].into_iter().enumerate() {
        let env = Service::new(&build_connector_table(kind, &format!("write = '{write}'")), &[], |_| {
            MockResponse::from_body("")
        })
        .env;
        for (request, verdicts) in cases {
            let (method, rest) = request.split_once(' ').unwrap();
            let explained = env.run_muse([&["explain", "--json", method, &format!("{base}{rest}")], headers].concat());
            assert_eq!(explained.parse_json()["verdict"], verdicts[index], "{request}");
        }
    }
}

const READ: [&str; 2] = ["allow", "allow"];
const WRITE: [&str; 2] = ["ask", "allow"];
const REFUSED: [&str; 2] = ["deny", "deny"];

#[test]
fn a_socket_that_joins_a_call_in_progress_is_a_write() {
    let cases = [
        ("GET realtime?model=m", READ),
        ("GET live/sessions/1/fork", READ),
        ("GET realtime?call_id=rtc_1", WRITE),
        ("GET realtime?model=m&call%5Fid=a/b", WRITE),
        ("GET live/sessions/1/attach", WRITE),
    ];
    assert_verdicts("openai", "https://api.openai.com/v1/", &["-H", "Upgrade: websocket"], &cases);
}

#[test]
fn a_reply_that_holds_a_secret_takes_a_rule_that_names_it() {
    assert_verdicts("anthropic", "https://api.anthropic.com/v1/", &[], &[("GET environments/1/work/poll", REFUSED)]);
    assert_verdicts("openai", "https://api.openai.com/v1/", &[], &[("POST organization/external_storage", REFUSED)]);
    assert_verdicts("firecrawl", "https://api.firecrawl.dev/v2/", &[], &[("POST agent-signup", REFUSED)]);
}

#[test]
fn a_live_browsers_address_is_a_write_and_its_recording_a_read() {
    let cases = [
        ("GET interact", WRITE),
        ("GET interact/", WRITE),
        ("GET browser/1", WRITE),
        ("GET interact/1/replay/0", READ),
    ];
    assert_verdicts("firecrawl", "https://api.firecrawl.dev/v2/", &[], &cases);
}

#[test]
fn querying_a_notion_view_or_a_slack_datastore_is_a_read() {
    let cases = [("POST 1/queries", READ), ("DELETE 1/queries/2", READ), ("DELETE 1", WRITE)];
    assert_verdicts("notion", "https://api.notion.com/v1/views/", &[], &cases);
    assert_verdicts("slack", "https://slack.com/api/apps.datastore.", &[], &[("POST query", READ), ("GET put", WRITE)]);
}

#[test]
fn claude_code_gets_its_organizations_restrictions_and_nothing_else_outside_the_api() {
    let anthropic =
        Service::new(&build_connector_table("anthropic", "write = 'allow'"), &["api.anthropic.com"], |_| {
            MockResponse::from_body("{}")
        });
    anthropic.run_shell(
        r#"for path in claude_code/settings claude_code/policy_limits claude_code/metrics oauth/profile; do
        curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com/api/$path
    done"#,
    );
    assert_eq!(anthropic.list_request_lines(), ["GET /api/claude_code/settings", "GET /api/claude_code/policy_limits"]);
    anthropic.assert_all_carried("x-api-key", TOKEN);
}
