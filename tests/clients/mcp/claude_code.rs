//! Claude Code as the client, under `muse exec`, with a scripted model.

use serde_json::json;

use super::fixture::{PYTHON, Tracker, approve_call};
use crate::coding_agents::fixture::Fixture;
use crate::coding_agents::model::{FINAL_TEXT, PROMPT, respond_with_script};
use crate::support::TOKEN;

#[test]
fn the_model_reads_a_denial_and_its_retry_passes_after_approval() {
    let mut fixture = Fixture::new("claude");
    let tracker = Tracker::start(&mut fixture.env, PYTHON, "sse");
    // Its runtime reserves much more address space than it uses.
    fixture.env.set_env("ANTHROPIC_API_KEY", TOKEN).memory_mib = 1 << 20;
    let entry = json!({"type": "http", "url": tracker.url, "headers": {"Authorization": "Bearer ${TRACKER_TOKEN}"}});
    fixture.env.write_file("servers.json", json!({"mcpServers": {"tracker": entry}}).to_string());
    let calls = [
        ("mcp__tracker__create_issue", json!({"team": "ENG", "title": "a"})),
        ("mcp__tracker__create_issue", json!({"team": "OPS", "title": "b"})),
        ("mcp__tracker__list_issues", json!({})),
    ];
    // Otherwise it sends the model the definitions of MCP tools only on request.
    let table = tracker.build_table("credential = 'env:API_TOKEN'\n[exec.env]\nENABLE_TOOL_SEARCH = 'false'");
    let model = fixture.apply_recipe(&table, move |request| respond_with_script(request, &calls));
    let run_claude = || {
        let command =
            ["exec", "--", "claude", "-p", PROMPT, "--mcp-config=servers.json", "--allowedTools=mcp__tracker"];
        fixture.env.run_muse(command).assert_success().assert_stdout_contains(FINAL_TEXT);
        let requests = model.list_requests().into_iter().map(|request| request.get_text());
        requests.rev().find(|text| text.contains("call_step2")).unwrap()
    };

    let conversation = run_claude();
    for expected in ["created a", "muse did not send tool:create_issue", "muse approve", "issues: a"] {
        assert!(conversation.contains(expected), "the model did not receive {expected:?}");
    }
    assert!(!conversation.contains("delete_issues"));
    approve_call(&fixture.env, r#"tool:create_issue {"team":"OPS","title":"b"}"#);
    assert!(run_claude().contains("issues: a,a,b"));
}
