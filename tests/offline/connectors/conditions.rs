//! Dotted paths in conditions, and rules that can't match.

use serde_json::json;

use crate::support::{TestEnvironment, build_http_connector};

const BASE: &str = "https://api.example.com";
const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";

/// Whether a request satisfies an `allow`, and whether it meets a `deny`.
const MATCH: (bool, bool) = (true, true);
const MISMATCH: (bool, bool) = (false, false);
const AMBIGUOUS: (bool, bool) = (false, true);

/// Each case is a path with its query, a Content-Type, a body and the expected result.
#[track_caller]
fn assert_rule_results(rule: &str, cases: &[(&str, &str, &str, (bool, bool))]) {
    let settings = [format!("allow = ['{rule}']"), format!("write = 'allow'\ndeny = ['{rule}']")];
    let [allowing, denying] = settings.map(|setting| {
        TestEnvironment::with_config(&build_http_connector(BASE, &format!("graphql = '/graphql'\n{setting}")))
    });
    for (target, content_type, body, expected) in cases {
        let (url, header) = (format!("{BASE}{target}"), format!("Content-Type: {content_type}"));
        let get_verdict = |env: &TestEnvironment| {
            env.run_muse(["explain", "--json", "POST", &url, "-H", &header, "-d", body]).assert_success().parse_json()["verdict"].take()
        };
        let actual = (get_verdict(&allowing) == "allow", get_verdict(&denying) == "deny");
        assert_eq!(actual, *expected, "{rule}: {target} {body:.200}");
    }
}

#[test]
fn a_dotted_path_matches_nested_json_and_ambiguity_never_favours_the_caller() {
    let padded = json!({ "params": { "arguments": vec![0; 20_000], "name": "delete_issue" } }).to_string();
    let bodies = [
        (r#"{"params":{"name":"delete_issue"}}"#, MATCH),
        (r#"{"p\u0061rams":{"n\u0061me":"delete\u005fissue"}}"#, MATCH),
        (&padded, MATCH),
        (r#"{"params":{"name":"get_issue","arguments":{"name":"delete_issue"}}}"#, MISMATCH),
        (r#"{"name":"delete_issue","params":null}"#, MISMATCH),
        (r#"[{"method":"ping"}]"#, MISMATCH),
        (r#"{"params":{"name":"delete_issue","name":"get_issue"}}"#, AMBIGUOUS),
        (r#"{"params":{"name":"delete_issue"},"params":{}}"#, AMBIGUOUS),
        (r#"{"Params":{"name":"delete_issue"}}"#, AMBIGUOUS),
        (r#"{"params":{"name":"get_issue","NAME":"delete_issue"}}"#, AMBIGUOUS),
        (r#"{"params":{"name":"DELETE_ISSUE"}}"#, AMBIGUOUS),
        (r#"{"params.name":"delete_issue"}"#, AMBIGUOUS),
        (r#"{"params":[{"name":"delete_issue"}]}"#, AMBIGUOUS),
        (r#"{"params":{"name":["delete_issue"]}}"#, AMBIGUOUS),
        (r#"{"params":"{\"name\":\"delete_issue\"}"}"#, AMBIGUOUS),
        (r#"[{"params":{"name":"delete_issue"}}]"#, AMBIGUOUS),
        (r#"{"params":{"name":"delete_issue"}"#, AMBIGUOUS),
    ];
    let mut cases = bodies.map(|(body, expected)| ("/mcp", JSON, body, expected)).to_vec();
    cases.extend([
        ("/mcp?params.name=delete_issue", JSON, "{}", MATCH),
        ("/mcp", FORM, "params=1&params.name=delete_issue", MATCH),
        ("/mcp", FORM, "params[name]=delete_issue", AMBIGUOUS),
        ("/mcp?params.name=delete_issue", JSON, r#"{"params":{"name":"get_issue"}}"#, AMBIGUOUS),
        ("/mcp?params.name=delete_issue", JSON, r#"{"params":{}}"#, AMBIGUOUS),
    ]);
    assert_rule_results("POST /mcp params.name=delete_issue", &cases);
}

#[test]
fn a_path_names_an_array_element_by_index_and_a_literal_dot_by_escape() {
    assert_rule_results(
        "POST /items items.0.@odata%2Etype=note",
        &[
            ("/items", JSON, r#"{"items":[{"@odata.type":"note"}]}"#, MATCH),
            ("/items", JSON, r#"{"items":[{},{"@odata.type":"note"}]}"#, MISMATCH),
            ("/items", JSON, r#"{"items":{"@odata.type":"note"}}"#, AMBIGUOUS),
        ],
    );
}

#[test]
fn a_dotted_path_matches_graphql_input_objects_inline_and_in_variables() {
    let create_body = |input: &str, variables| {
        json!({ "query": format!("mutation($v: T) {{ create(input: {input}) }}"), "variables": variables }).to_string()
    };
    let bodies = [
        (create_body(r#"{team: {key: "ENG"}}"#, json!({})), MATCH),
        (create_body("{team: $v}", json!({ "v": { "key": "ENG" } })), MATCH),
        (create_body("$v", json!({ "v": { "team": { "key": "ENG" } } })), MATCH),
        (create_body("$v", json!({ "v": { "team": { "key": "OPS" } } })), MISMATCH),
        (create_body("{team: $v}", json!({})), AMBIGUOUS),
        (create_body(r#"{team: {key: "OPS", key: "ENG"}}"#, json!({})), AMBIGUOUS),
    ];
    let cases = bodies.each_ref().map(|(body, expected)| ("/graphql", JSON, body.as_str(), *expected));
    assert_rule_results("graphql:create input.team.key=ENG", &cases);
    assert_rule_results("graphql:create team.key=ENG", &cases);
}

fn create_table(kind: &str, list: &str, rule: &str) -> String {
    let base_url = if kind == "http" { "base_url = 'https://api.example.com/v1'" } else { "" };
    format!("[connectors.api]\nkind = '{kind}'\n{base_url}\n{list} = ['{rule}']")
}

#[test]
fn a_rule_that_cannot_match_is_rejected_with_its_line_and_a_remedy() {
    let env = TestEnvironment::new();
    for (kind, list, rule, remedy) in [
        ("http", "allow", "POST /v1/items", "`POST /items`"),
        ("http", "deny", "POST /v1 params.name=delete_issue", "`POST /`"),
        ("http", "deny", "POST /api.example.com/v1/items", "the host"),
        ("http", "deny", "REMOVE /items", "no HTTP method"),
        ("http", "deny", "CONNECT /**", "no HTTP method"),
        ("http", "deny", "graphql:deleteIssue", "no GraphQL endpoint"),
        ("http", "deny", "POST /items params..name=a", "empty path segment"),
        ("http", "deny", "POST /items items.*.id=1", "wildcard"),
        ("http", "deny", "POST /items kind!=note", "operator"),
        ("http", "deny", "POST /items kind=\"note\"", "remove the quotes"),
        ("http", "deny", "POST /items kind=a kind=b", "one rule for each"),
        ("http", "allow", "POST /items kind=a* kind=b*", "one rule for each"),
        ("github", "deny", "graphql:mutation.deleteRef", "one top-level field"),
        ("github", "deny", "POST /graphql variables.id=1", "arguments"),
        ("github", "deny", "push:acme/app:refs/heads/main force=true", "no fields"),
        ("github", "deny", "push:acme/app:refs/heads/", "in full"),
        ("github", "reads", "push:acme/app:refs/heads/main", "`allow`"),
        ("slack", "deny", "GET /conversations.history", "`conversations.history`"),
        ("slack", "deny", "chat.postMessage,chat.delete", "API method's name"),
        ("slack", "deny", "chat.postMessage token=xoxb-*", "credential field"),
        ("gmail", "deny", "POST /batch", "each call"),
        ("anthropic", "deny", "GET /api/claude_code/metrics", "/policy_limits"),
        ("anthropic", "deny", "inference:web_fetch", "`inference:fetch`"),
        ("anthropic", "deny", "inference:tool:web_fetch_20250910", "`inference:fetch`"),
        ("notion", "deny", "inference:fetch", "METHOD /path"),
    ] {
        env.write_file("muse.toml", create_table(kind, list, rule));
        assert_rejected(&env, "muse.toml:4:", remedy);
    }
    for (egress, remedy) in
        [("read = ['FETCH example.org']", "no HTTP method"), ("tunnel = ['slack.com:443']", "`slack`")]
    {
        env.write_file("muse.toml", format!("[connectors.slack]\n[egress]\n{egress}"));
        assert_rejected(&env, "muse.toml:3:", remedy);
    }
    env.run_muse(["plan"]).assert_exit_code(2).assert_stderr_contains("muse.toml:3:");
    env.run_muse(["apply", "--yes"]).assert_exit_code(2).assert_stderr_contains("muse.toml:3:");
}

#[track_caller]
fn assert_rejected(env: &TestEnvironment, location: &str, remedy: &str) {
    let output = env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains(location);
    let words: Vec<_> = output.stderr.split_whitespace().filter(|word| !matches!(*word, "│" | "|")).collect();
    assert!(words.join(" ").contains(remedy), "expected {remedy:?}\n{output}");
}

#[test]
fn an_unusual_rule_that_can_match_is_accepted() {
    let env = TestEnvironment::new();
    for (kind, list, rule) in [
        ("http", "deny", "delete /v1/items/*"),
        ("http", "allow", "PROPFIND /** name=a* name=*z"),
        ("notion", "allow", "POST /v1/comments"),
        ("slack", "deny", "GET /files-pri/**"),
        ("slack", "deny", "* /api/chat.delete"),
        ("openai", "deny", "inference:*"),
        ("openai", "allow", "inference:tool:new_tool model=m"),
    ] {
        env.write_file("muse.toml", create_table(kind, list, rule));
        env.run_muse(["validate"]).assert_success();
    }
}

#[test]
fn a_grant_that_cannot_match_is_rejected() {
    let env = TestEnvironment::with_config(&build_http_connector(&format!("{BASE}/v1"), ""));
    for (pattern, remedy) in [("POST /v1/items", "`POST /items`"), ("chat.postMessage", "METHOD /path")] {
        env.run_muse(["grant", "api", "write", "--only", pattern]).assert_exit_code(2).assert_stderr_contains(remedy);
        env.run_muse(["exec", "--grant", &format!("api:{pattern}"), "--", "true"])
            .assert_exit_code(125)
            .assert_stderr_contains(remedy);
    }
    env.run_muse(["grant", "api", "read", "--only", "DELETE /items/*"])
        .assert_exit_code(2)
        .assert_stderr_contains("muse grant api write");
    assert_eq!(env.run_muse(["grants", "--json"]).assert_success().stdout, "");
}

#[test]
fn a_stored_rule_that_cannot_match_still_deserializes() {
    let table = create_table("http", "deny", "REMOVE /v1 a..b=1 c=1 c=2");
    let stored = serde_json::to_string(&toml::from_str::<muse::config::Config>(&table).unwrap()).unwrap();
    let catalog = muse::catalog::Catalog::load_built_in();
    let connectors = muse::connector::resolve_connectors(&catalog, &serde_json::from_str(&stored).unwrap()).unwrap();
    assert_eq!(connectors[0].policy.deny[0].as_str(), "REMOVE /v1 a..b=1 c=1 c=2");
}
