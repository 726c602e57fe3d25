use serde_json::{Value, json};

use crate::support::TestEnvironment;

pub const START: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}"#;

/// The result of one call to an MCP tool.
pub fn call_tool(env: &TestEnvironment, name: &str, arguments: Value) -> Value {
    let call = json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": name, "arguments": arguments } });
    let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let replies =
        env.run_muse_with_input(["mcp"], format!("{START}\n{ready}\n{call}\n")).assert_success().parse_json_lines();
    serde_json::from_str(replies[1]["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
}
