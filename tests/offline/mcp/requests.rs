//! The verdict on each message.

use serde_json::json;

use super::fixture::{Agent, CURL, RULES, build_request, create_tracker};
use crate::support::TestEnvironment;

#[test]
fn protocol_methods_are_reads_and_unknown_methods_are_asked() {
    let (fixture, _) = create_tracker("deny = ['mcp:resources/read uri=file:///secret/*']");
    let mut agent = Agent::start(&fixture, &[]);
    for method in ["initialize", "server/discover", "ping", "prompts/get", "resources/list", "resources/read"] {
        assert!(agent.send_request(method, json!({"uri": "file:///a"}))["result"].is_object(), "{method}");
    }
    agent.post_text(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#, "");
    agent.post_text(r#"{"jsonrpc":"2.0","id":1,"result":{"action":"accept"}}"#, "");
    agent.session.run(&format!("{CURL}; {CURL} -X DELETE"));
    assert_eq!(fixture.count_requests(), 10);

    for (method, expected) in [("tasks/update", "muse approve"), ("resources/read", "deny rule")] {
        let response = agent.send_request(method, json!({"uri": "file:///secret/a"}));
        assert!(response["error"]["message"].as_str().unwrap().contains(expected), "{response}");
    }
    agent.session.run(&format!("{CURL}/admin"));
    assert_eq!(fixture.count_requests(), 10);
}

#[test]
fn a_tool_call_is_evaluated_by_its_name_and_arguments() {
    let (fixture, _) = create_tracker(RULES);
    let mut agent = Agent::start(&fixture, &[]);
    agent.assert_call_passes("get_issue", json!({}));
    agent.assert_call_passes("create_issue", json!({"team": {"key": "ENG"}}));
    agent.assert_call_fails("create_issue", json!({"team": {"key": "OPS"}}), "muse approve");
    for name in ["delete_issue", "Delete_issue", "delete_issue/1"] {
        agent.assert_call_fails(name, json!({}), "deny rule `tool:delete_*`");
    }
    agent.session.end_session().assert_stderr_contains("tracker tool:delete_issue is refused");
    assert!(fixture.read_log_text().contains("tool:create_issue"));
}

#[test]
fn an_ambiguous_message_is_never_sent() {
    let (fixture, _) = create_tracker("write = 'allow'");
    let mut agent = Agent::start(&fixture, &[]);
    let call = build_request(1, "tools/call", json!({"name": "get_issue", "arguments": {"region": "eu", "b": "us"}}));
    for (body, curl_arguments, expected) in [
        (&*format!("[{call}]"), "", "batches"),
        (r#"{"id":1,"method":"ping","method":"tools/call","params":{"name":"a"}}"#, "", "duplicate key"),
        (r#"{"id":1,"method":"tools/call","params":{"name":"a","n\u0061me":"b"}}"#, "", "duplicate key"),
        (r#"{"id":1,"result":{},"Method":"tools/call","params":{"name":"a"}}"#, "", "in case"),
        (r#"{"id":1,"method":"tools/call","params":{"name":"a","argumentſ":{}}}"#, "", "in case"),
        (r#"{"id":1,"method":"Tools/Call","params":{"name":"a"}}"#, "", "write the method"),
        (r#"{"id":1,"method":"tools/call","params":{"name":"a "}}"#, "", "valid tool name"),
        (r#"{"id":1,"method":"tools/call","params":["a"]}"#, "", "not a JSON object"),
        (&format!("{call}{call}"), "", "not a JSON object"),
        (&call, "-H 'Content-Encoding: gzip'", "uncompressed"),
        (&call, "-X GET", "body of a POST"),
        ("", "--http1.1 -X GET -H 'Connection: Upgrade' -H 'Upgrade: websocket'", "body of a POST"),
        (&call, "-H 'Mcp-Method: tools/list'", "-32020"),
        (&call, "-H 'Mcp-Name: get_issue' -H 'Mcp_Name: delete_issue'", "-32020"),
        (&call, "-H 'Mcp-Name: =?base64?ZGVsZXRlX2lzc3Vl?='", "-32020"),
        (&call, "-H 'Mcp-Param-Region: us'", "-32020"),
    ] {
        let (_, response) = agent.post_text(body, curl_arguments);
        assert!(response.contains(expected), "{body} {curl_arguments}: {response}");
    }
    assert_eq!(fixture.count_requests(), 0);
    let headers = "-H 'Mcp-Method: tools/call' -H 'Mcp-Name: =?base64?Z2V0X2lzc3Vl?=' -H 'Mcp-Param-Region: eu'";
    assert!(agent.post_text(&call, headers).1.contains("done"));
    assert_eq!(fixture.server.list_requests()[0].get_header("mcp-param-region"), "eu");
}

#[test]
fn a_duplicate_argument_satisfies_no_allow_rule() {
    let (fixture, _) = create_tracker(RULES);
    let params = r#"{"name":"create_issue","arguments":{"team":{"key":"OPS","key":"ENG"}}}"#;
    let body = format!(r#"{{"id":1,"method":"tools/call","params":{params}}}"#);
    assert!(Agent::start(&fixture, &[]).post_text(&body, "").1.contains("muse approve"));
    assert_eq!(fixture.count_requests(), 0);
}

/// Limit: an MCP request
#[test]
fn a_request_over_the_limit_is_refused() {
    let (fixture, _) = create_tracker("write = 'allow'");
    let mut agent = Agent::start(&fixture, &[]);
    agent.assert_call_passes("upload", json!({"text": "a".repeat((4 << 20) - 200)}));
    let body = build_request(1, "tools/call", json!({"name": "upload", "arguments": {"text": "a".repeat(4 << 20)}}));
    assert!(agent.post_text(&body, "").1.contains("over 4 MiB"));
    assert_eq!(fixture.count_requests(), 1);
}

#[test]
fn a_rule_that_cannot_match_is_a_config_error() {
    let env = TestEnvironment::new();
    for (key, expected) in [
        ("", "needs a `base_url`"),
        ("deny = ['delete_issue']", "`tool:NAME`"),
        ("deny = ['mcp:tools/call']", "`tool:NAME`"),
        ("deny = ['tool:a/b']", "%2F"),
        ("deny = ['tool:create_issue team=OPS']", "arguments.team"),
        ("deny = ['POST /tools']", "`tool:NAME`"),
    ] {
        let base_url = if key.is_empty() { "" } else { "base_url = 'https://mcp.example.com/mcp'" };
        env.write_file("muse.toml", format!("[connectors.tracker]\nkind = 'mcp'\n{base_url}\n{key}"));
        let output = env.run_muse(["validate"]).assert_exit_code(2);
        let words: Vec<_> = output.stderr.split_whitespace().filter(|word| word.is_ascii()).collect();
        assert!(words.join(" ").contains(expected), "{output}");
    }
}
