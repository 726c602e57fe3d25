//! `trust = "low"` on a connector.

use serde_json::json;

use super::fixture::{Agent, RULES, create_tracker};
use crate::support::fixtures::approvals::fixture::Fixture;
use crate::support::{TestEnvironment, build_http_connector};

const LOW_TRUST_API: &str = "trust = 'low'\nallow = ['POST /items']";
const READ_SLACK: &str = "muse run slack conversations.list";

#[test]
fn a_low_trust_response_makes_allowed_writes_ask_for_the_rest_of_the_session() {
    let fixture = Fixture::new(LOW_TRUST_API);
    // The body of an error is the service's text too.
    for path in ["/page", "/missing"] {
        let mut session = fixture.start_session();
        session.run(READ_SLACK);
        assert_eq!(session.request_with_curl("/items", "-X POST"), "200");
        let mut session = fixture.start_session();
        session.request_with_curl(path, "");
        assert!(session.run("muse run api POST /items").contains("low-trust response from api"));
        assert_eq!(session.request_with_curl("/page", ""), "200");
    }
}

#[test]
fn after_low_trust_keep_leaves_allow_rules_in_effect() {
    let fixture = Fixture::new(&format!("{LOW_TRUST_API}\n[policy]\nafter_low_trust = 'keep'"));
    let mut session = fixture.start_session();
    session.request_with_curl("/page", "");
    assert_eq!(session.request_with_curl("/items", "-X POST"), "200");
}

#[test]
fn mcp_results_are_low_trust_for_every_connector_and_the_handshake_is_not() {
    let api = build_http_connector("https://api.example.com/v1", "allow = ['POST /items']");
    let (fixture, _) = create_tracker(&format!("{RULES}\ntrust = 'low'\n{api}"));
    let mut agent = Agent::start(&fixture, &[]);
    agent.send_request("initialize", json!({}));
    agent.list_tool_names();
    assert_eq!(agent.session.request_with_curl("/items", "-X POST"), "200");
    agent.assert_call_passes("get_issue", json!({}));
    assert_eq!(agent.session.request_with_curl("/items", "-X POST"), "403");
    agent.assert_call_fails("create_issue", json!({"team": {"key": "ENG"}}), "low-trust response from tracker");
}

#[test]
fn only_removing_low_trust_widens() {
    let fixture = Fixture::new("");
    let plan_widens = |config: &str| {
        fixture.write_file("muse.toml", fixture.build_config(config));
        let plan = fixture.run_muse(["plan", "--json"]).parse_json_lines();
        fixture.run_muse(["apply", "--yes"]).assert_success();
        plan[0]["widens"].clone()
    };
    assert_eq!(["trust = 'low'", ""].map(plan_widens), [false, true]);
}

#[test]
fn init_writes_low_trust_for_mail_and_web_kinds() {
    let output = TestEnvironment::new().run_muse(["init", "--print", "gmail", "firecrawl", "brave"]).assert_success();
    let config: toml::Table = output.stdout.parse().unwrap();
    for kind in ["gmail", "firecrawl", "brave"] {
        assert_eq!(config["connectors"][kind]["trust"].as_str(), Some("low"));
    }
}
