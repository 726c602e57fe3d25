//! `muse verify` on an MCP server.

use serde_json::json;

use super::fixture::{Agent, build_tools, create_fixture, create_tracker, parse_message};
use crate::support::MockResponse;

#[test]
fn verify_lists_denied_tools_and_suggests_reads_without_applying_them() {
    let (fixture, tools) = create_tracker("write = 'deny'");
    tools.lock().unwrap()[1] =
        json!({"name": "a\", \"*", "description": "\u{1b}[2J", "annotations": {"readOnlyHint": true}});
    let output = fixture.run_muse(["verify", "tracker"]).assert_success().assert_output_excludes("\u{1b}");
    let output = output.assert_stdout_contains("delete_issue  destructive  deny");
    let reads: toml::Table = output.stdout.lines().find(|line| line.starts_with("reads = ")).unwrap().parse().unwrap();
    assert_eq!(reads["reads"], vec!["tool:get_issue", "tool:a\",%20\"%2A"].into());
    Agent::start(&fixture, &[]).assert_call_fails("get_issue", json!({}), "the default for writes");
}

#[test]
fn verify_shows_a_changed_definition_and_does_not_accept_it() {
    let (fixture, tools) = create_tracker("reads = ['tool:get_*']");
    fixture.run_muse(["verify"]).assert_success().assert_output_excludes("changed");
    tools.lock().unwrap()[0]["description"] = "Gets an issue\nand a second line".into();
    fixture
        .run_muse(["verify"])
        .assert_stdout_contains("get_issue has changed")
        .assert_stdout_contains("a second line");
    Agent::start(&fixture, &[]).assert_call_fails("get_issue", json!({}), "has changed");
}

#[test]
fn verify_pages_through_a_stateless_server() {
    let fixture = create_fixture("", |request| {
        let (message, tools) = (parse_message(request), build_tools());
        let result = match message["params"]["cursor"].as_str() {
            _ if request.get_header("mcp-method") != "tools/list" => {
                return MockResponse::from_body("").with_status(400);
            }
            None => json!({"tools": [tools[0]], "nextCursor": ""}),
            Some(_) => json!({"tools": [tools[1]]}),
        };
        MockResponse::from_json(json!({"id": message["id"], "result": result}))
    });
    let row = fixture.run_muse(["verify", "--json"]).assert_success().parse_json();
    assert_eq!(
        (&row["tools"][1]["name"], &row["suggested_reads"]),
        (&json!("create_issue"), &json!(["tool:get_issue"]))
    );
}

/// Limit: pages of tools that `verify` reads
#[test]
fn verify_stops_at_an_endless_list() {
    let fixture = create_fixture("", |request| {
        let result = json!({"capabilities": {"tools": {}}, "tools": [], "nextCursor": "again"});
        MockResponse::from_json(json!({"id": parse_message(request)["id"], "result": result}))
    });
    fixture.run_muse(["verify"]).assert_exit_code(1).assert_stderr_contains("over 1000 pages");
}

#[test]
fn verify_says_what_to_do_about_a_rejection() {
    for (status, expected) in [(401, "muse login tracker"), (404, "Streamable HTTP endpoint")] {
        let fixture = create_fixture("", move |_| MockResponse::from_body("").with_status(status));
        fixture.run_muse(["verify"]).assert_exit_code(1).assert_stderr_contains(expected);
    }
}
