//! A mock MCP server whose tools a test can replace, and a client that runs under `muse exec`.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::fixtures::approvals::fixture::{Fixture, Session};
use crate::support::{MockResponse, MockServer, RecordedRequest, TOKEN, TestEnvironment};

pub const RULES: &str = "reads = ['tool:get_*']\nallow = ['tool:create_issue arguments.team.key=ENG']\n\
    deny = ['tool:delete_*']";
pub const CURL: &str = r#"curl -sS -H "Authorization: Bearer $TRACKER_TOKEN" https://mcp.example.com/mcp"#;

pub fn build_tools() -> Value {
    json!([
        {"name": "get_issue", "description": "Gets an issue", "annotations": {"readOnlyHint": true}},
        {"name": "create_issue", "description": "Creates an issue", "inputSchema": {"type": "object"}},
        {"name": "delete_issue", "description": "Deletes an issue", "annotations": {"destructiveHint": true}},
    ])
}

pub fn create_fixture(
    rules: &str,
    handler: impl Fn(&RecordedRequest) -> MockResponse + Send + Sync + 'static,
) -> Fixture {
    let server = MockServer::start_tls(handler);
    let env = TestEnvironment::with_config(&format!(
        "{}[connectors.tracker]\nkind = 'mcp'\nbase_url = 'https://mcp.example.com/mcp'\n\
         credential = 'env:API_TOKEN'\n{rules}",
        server.build_network_table(&["mcp.example.com", "api.example.com"])
    ));
    Fixture { env, server }
}

/// Also returns the tools that the server lists.
pub fn create_tracker(rules: &str) -> (Fixture, Arc<Mutex<Value>>) {
    let tools = Arc::new(Mutex::new(build_tools()));
    let served_tools = tools.clone();
    (create_fixture(rules, move |request| respond_with_tools(request, &served_tools.lock().unwrap())), tools)
}

pub fn parse_message(request: &RecordedRequest) -> Value {
    serde_json::from_slice(&request.body).unwrap_or_default()
}

pub fn respond_with_tools(request: &RecordedRequest, tools: &Value) -> MockResponse {
    let message = parse_message(request);
    let result = match message["method"].as_str() {
        Some("initialize") => {
            json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "tracker"}})
        }
        Some("tools/list") => json!({"tools": tools}),
        Some("tools/call") if message["params"]["name"] == "confirm" && message["params"]["requestState"].is_null() => {
            json!({"resultType": "input_required", "requestState": "state-1"})
        }
        Some("tools/call") => {
            let is_authenticated = request.get_header("authorization") == format!("Bearer {TOKEN}");
            json!({"content": [{"type": "text", "text": if is_authenticated { "done" } else { "anonymous" }}]})
        }
        _ => json!({}),
    };
    MockResponse::from_json(json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))
}

pub fn build_request(id: u32, method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
}

pub struct Agent<'a> {
    fixture: &'a Fixture,
    pub session: Session,
    last_id: u32,
}

impl<'a> Agent<'a> {
    pub fn start(fixture: &'a Fixture, exec_flags: &[&str]) -> Self {
        Self { fixture, session: fixture.start_session_with(exec_flags), last_id: 0 }
    }

    /// Returns the status and the body. `curl_arguments` are shell words.
    pub fn post_text(&mut self, body: &str, curl_arguments: &str) -> (u16, String) {
        self.fixture.write_file("body.json", body);
        let options = "-H 'Content-Type: application/json' --data-binary @body.json -w '%{http_code}'";
        let mut output = self.session.run(&format!("{CURL} {options} {curl_arguments}"));
        (output.split_off(output.len() - 3).parse().unwrap(), output)
    }

    /// Each request has a new id, which the response must repeat.
    #[track_caller]
    pub fn send_request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let (status, body) = self.post_text(&build_request(self.last_id, method, params), "");
        let response: Value = serde_json::from_str(&body).unwrap_or_else(|_| panic!("{body}"));
        assert_eq!((status, &response["id"]), (200, &json!(self.last_id)), "{body}");
        response
    }

    #[track_caller]
    pub fn list_tool_names(&mut self) -> Vec<String> {
        let response = self.send_request("tools/list", json!({}));
        response["result"]["tools"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn assert_call_passes(&mut self, name: &str, arguments: Value) {
        let response = self.send_request("tools/call", json!({"name": name, "arguments": arguments}));
        assert_eq!(response["result"]["content"][0]["text"], "done", "{response}");
    }

    /// Asserts a tool error that contains `expected`, and that the server received nothing.
    #[track_caller]
    pub fn assert_call_fails(&mut self, name: &str, arguments: Value, expected: &str) {
        let request_count = self.fixture.count_requests();
        let result = self.send_request("tools/call", json!({"name": name, "arguments": arguments}))["result"].take();
        assert!(result["content"][0]["text"].as_str().unwrap().contains(expected), "{result}");
        assert_eq!((&result["isError"], &result["resultType"]), (&json!(true), &json!("complete")));
        assert_eq!(self.fixture.count_requests(), request_count);
    }
}

pub fn approve_pending(fixture: &Fixture) {
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
}
