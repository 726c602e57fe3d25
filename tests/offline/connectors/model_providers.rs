//! Gemini's inference, and the token of a coding agent's own login.

use serde_json::json;

use crate::support::{MockResponse, MockServer, TOKEN, TestEnvironment};

const LOGIN_HEADER: &str = "-H 'Authorization: Bearer token-of-the-login'";
const GEMINI_URL: &str = "https://generativelanguage.googleapis.com/v1beta/models/gemini:generateContent";
const MESSAGES_URL: &str = "https://api.anthropic.com/v1/messages";

fn start_provider(config: &str) -> (TestEnvironment, MockServer) {
    let server = MockServer::start_tls(|_| MockResponse::from_body(""));
    let hosts = ["api.anthropic.com", "platform.claude.com", "chatgpt.com", "generativelanguage.googleapis.com"];
    (TestEnvironment::with_config(&format!("{config}{}", server.build_network_table(&hosts))), server)
}

/// Runs curl with each of `argument_lists` in one session, and returns the statuses.
fn list_statuses(env: &TestEnvironment, argument_lists: &[&str]) -> String {
    let commands =
        argument_lists.iter().map(|arguments| format!("curl -so /dev/null -w '%{{http_code}} ' {arguments}\n"));
    env.run_agent_script(&commands.collect::<String>()).stdout.trim_end().to_owned()
}

#[test]
fn gemini_inference_is_a_write_only_if_the_provider_acts_outside_its_service() {
    let (env, _server) = start_provider("[connectors.gemini]\ncredential = 'env:API_TOKEN'");
    let build_file_request = |uri: &str| json!({"contents": [{"parts": [{"fileData": {"fileUri": uri}}]}]});
    let schema = json!({"properties": {"tools": {"urlContext": {}}, "url": {}}});
    for (body, expected) in [
        (json!({"tools": [{"functionDeclarations": [{"parameters": schema}]}, {"googleSearch": {}}]}), "read"),
        (json!({"contents": [{"parts": [{"functionCall": {"args": {"url": "https://example.com"}}}]}]}), "read"),
        (build_file_request("https://generativelanguage.googleapis.com/v1beta/files/1"), "read"),
        (build_file_request("https://generativelanguage.googleapis.com.example.com/"), "inference:fetch"),
        (json!({"tools": [{"urlContext": {}}]}), "inference:fetch"),
        (json!({"generateContentRequest": {"tools": {"url_context": {}}}}), "inference:fetch"),
        (json!({"tools": [{"mcpServers": [{}]}]}), "inference:mcp"),
        (json!({"cachedContent": "cachedContents/1"}), "inference:prompt"),
        (json!({"tools": [{"newTool": {}}]}), "inference:tool:new_tool"),
        (json!([null, [[]]]), "write"),
    ] {
        let body = body.to_string();
        let explanation = env.run_muse(["explain", "POST", GEMINI_URL, "--data", &body, "--json"]).parse_json();
        let field = if expected.starts_with("inference:") { "operation" } else { "class" };
        assert_eq!(explanation[field], expected, "{body}");
        assert_eq!(explanation["verdict"] == "allow", expected == "read", "{body}");
    }
}

#[test]
fn geminis_key_is_injected_for_a_surrogate_in_the_header_or_the_query() {
    let (env, server) = start_provider("[connectors.gemini]\ncredential = 'env:API_TOKEN'");
    let url = GEMINI_URL;
    let in_header = format!("-d {{}} -H \"x-goog-api-key: $GEMINI_API_KEY\" {url}");
    let (in_query, foreign) = (format!("-d {{}} {url}?key=$GEMINI_API_KEY"), format!("-d {{}} {url}?key=other"));
    assert_eq!(list_statuses(&env, &[&in_header, &in_query, &foreign]), "200 200 403");
    for request in server.list_requests() {
        assert_eq!((request.get_header("x-goog-api-key"), request.target.contains('?')), (TOKEN, false));
    }
}

#[test]
fn the_agents_own_token_is_forwarded_under_the_connectors_rules() {
    let (env, server) =
        start_provider("[connectors.anthropic]\nagent_login = true\n[connectors.openai]\nagent_login = true");
    let fetch = r#"'{"tools": [{"type": "web_fetch"}]}'"#;
    let statuses = list_statuses(
        &env,
        &[
            "-d {} https://platform.claude.com/v1/oauth/token",
            &format!("{LOGIN_HEADER} -d {{}} {MESSAGES_URL}"),
            &format!("{LOGIN_HEADER} -d {fetch} {MESSAGES_URL}"),
            &format!("{LOGIN_HEADER} -d {{}} https://api.anthropic.com/v1/files"),
            &format!("{LOGIN_HEADER} https://chatgpt.com/backend-api/conversations"),
            &format!("-H 'x-api-key: other' -d {{}} {MESSAGES_URL}"),
        ],
    );
    assert_eq!(statuses, "200 200 403 403 403 403");
    assert_eq!(server.list_requests()[1].get_header("authorization"), "Bearer token-of-the-login");
    env.run_muse(["audit", "--json"])
        .assert_stdout_contains("/v1/messages")
        .assert_output_excludes("token-of-the-login");
}

#[test]
fn no_token_is_forwarded_without_agent_login_or_once_a_key_is_stored() {
    for keys in ["optional = true", "agent_login = true\ncredential = 'env:API_TOKEN'"] {
        let (env, server) = start_provider(&format!("[connectors.anthropic]\n{keys}"));
        let inference = format!("{LOGIN_HEADER} -d {{}} {MESSAGES_URL}");
        list_statuses(&env, &[&inference, "-d {} https://platform.claude.com/v1/oauth/token"]);
        assert_eq!(server.list_requests().len(), 0, "{keys}");
        let records = env.run_muse(["audit", "--json", "--event", "request"]).parse_json_lines();
        assert_eq!(Vec::from_iter(records.iter().map(|record| &record["verdict"])), ["deny"; 2], "{keys}");
    }
}

#[test]
fn the_web_fetch_preflight_passes_and_never_gets_the_key() {
    let (env, server) = start_provider("[connectors.anthropic]\ncredential = 'env:API_TOKEN'");
    let url = "https://api.anthropic.com/api/web/domain_info?domain=example.com";
    let with_surrogate = format!("-H \"x-api-key: $ANTHROPIC_API_KEY\" {url}");
    assert_eq!(list_statuses(&env, &[url, &with_surrogate, "https://api.anthropic.com/api/web/other"]), "200 200 403");
    assert!(server.list_requests().iter().all(|request| request.get_header("x-api-key").is_empty()));
}

#[test]
fn agent_login_is_rejected_for_a_kind_without_a_login() {
    let env = TestEnvironment::new();
    env.write_file("muse.toml", "[connectors.github]\nagent_login = true");
    env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains("agents log in only to");
}
