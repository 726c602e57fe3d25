//! The organisation policy, through `MUSE_ORG_POLICY`.

use super::*;
use crate::support::fixtures::approvals::fixture::{Fixture, HELLO, build_curl_command};
use crate::support::{MockResponse, MockServer, RunningProcess, wait_until};

const LAYER: &str = "the organisation policy /";

fn write_policy(env: &TestEnvironment, policy: &str) -> PathBuf {
    let path = env.root.join("policy.toml");
    fs::rename(env.write_file("../policy.new", policy), &path).unwrap();
    path
}

/// `project_config` continues `[connectors.api]`.
fn create_fixture(project_config: &str, policy: &str) -> Fixture {
    let mut fixture = Fixture::new(project_config);
    let path = write_policy(&fixture, policy);
    fixture.env.set_env("MUSE_ORG_POLICY", path);
    fixture
}

fn explain_request(env: &TestEnvironment, method: &str, url: &str) -> String {
    let explanation = env.run_muse(["explain", "--json", method, url]).assert_success().parse_json();
    format!("{}: {}", explanation["verdict"].as_str().unwrap(), explanation["reason"].as_str().unwrap())
}

#[test]
fn a_deny_rule_beats_allow_rules_and_grants_and_is_named_everywhere() {
    let policy = "[kinds.http]\ndeny = ['POST /items state=closed']\n[kinds.slack]\ndeny = ['chat.postMessage']";
    let fixture = create_fixture("write = 'allow'\nallow = ['POST /**']", policy);
    fixture.run_muse(["grant", "slack", "write", "--scope", "perpetual"]).assert_success();
    fixture.post_slack_message(HELLO).assert_exit_code(3).assert_stderr_contains(LAYER);
    fixture.post("/items", r#"{"state":"closed"}"#).assert_exit_code(3).assert_stderr_contains(LAYER);
    assert_eq!(fixture.count_requests(), 0);
    fixture.post("/items", r#"{"state":"open"}"#).assert_success();

    let reason = format!("deny rule `chat.postMessage` of {LAYER}");
    assert!(explain_request(&fixture, "POST", "https://slack.com/api/chat.postMessage").contains(&reason));
    assert!(fixture.read_log_text().contains(&reason));
    let plan = fixture.run_muse(["plan"]).assert_stdout_contains(&format!("connectors.slack: {LAYER}"));
    plan.assert_stdout_contains("denies `chat.postMessage`").assert_stderr_contains("Nothing to change");
    assert!(fixture.list_json(&["plan"]).iter().any(|it| it["type"] == "restriction" && it["key"] == "connectors.api"));
}

#[test]
fn an_ask_rule_narrows_an_allow_and_never_widens_a_denial() {
    let fixture = create_fixture("write = 'deny'\nallow = ['POST /items']", "[kinds.http]\nask = ['POST /**']");
    assert!(explain_request(&fixture, "POST", "https://api.example.com/v1/items").contains(LAYER));
    fixture.post("/other", "{}").assert_exit_code(3);
    fixture.post("/items", "{}").assert_exit_code(4);
    fixture.run_muse(["approve", &fixture.wait_for_approval_id()]).assert_success();
    fixture.post("/items", "{}").assert_success();
    assert_eq!(fixture.count_requests(), 1);
}

#[test]
fn another_kind_or_prefix_does_not_evade_the_rules_of_a_kind() {
    let mut env = TestEnvironment::new();
    let path = write_policy(&env, "[kinds.github]\ndeny = ['DELETE /repos/**']");
    env.set_env("MUSE_ORG_POLICY", path);
    for base_url in ["https://api.github.com", "https://api.github.com/repos"] {
        let plan =
            env.apply_config(&format!("[connectors.plain]\nkind = 'http'\nbase_url = '{base_url}'\nwrite = 'allow'"));
        plan.assert_stdout_contains("denies every request");
        let explanation = explain_request(&env, "DELETE", "https://api.github.com/repos/acme/app");
        assert!(explanation.starts_with(&format!("deny: {LAYER}")), "{explanation}");
    }
    env.apply_config("[connectors.github]\nbase_url = 'https://git.example.com'\nwrite = 'allow'");
    let explain_method = |method| explain_request(&env, method, "https://git.example.com/api/v3/repos/acme/app");
    assert!(explain_method("DELETE").contains(LAYER) && explain_method("PATCH").starts_with("allow"));
}

#[test]
fn the_egress_ceiling_bounds_reads_tunnels_and_base_urls() {
    let project = "[egress]\nread = ['*.example.com']\ntunnel = ['other.example.com:8443']\n\
        [connectors.listed]\nkind = 'http'\nbase_url = 'https://a.example.net'\n\
        [connectors.unlisted]\nkind = 'http'\nbase_url = 'https://b.example.net'";
    let policy = "[egress]\nread = ['other.example.com/docs/**', 'example.org']\nconnectors = ['a.example.net']";
    let fixture = create_fixture(project, policy);
    for (url, verdict, names_layer) in [
        ("https://other.example.com/docs/a", "allow", false),
        ("https://other.example.com/private", "deny", true),
        ("https://example.org/", "deny", false),
        ("https://unknown.example.net/", "deny", true),
        ("https://a.example.net/", "allow", false),
        ("https://b.example.net/", "deny", true),
        ("https://slack.com/api/auth.test", "allow", false),
    ] {
        let explanation = explain_request(&fixture, "GET", url);
        assert!(explanation.starts_with(verdict) && explanation.contains(LAYER) == names_layer, "{url}: {explanation}");
    }
    let script = "curl -s https://other.example.com/private; curl -s https://other.example.com:8443/";
    let output = fixture.run_agent_script(script).assert_stdout_contains(&format!("`[egress] read` of {LAYER}"));
    output.assert_stderr_contains(&format!("`[egress] tunnel` of {LAYER}"));
    assert_eq!(fixture.server.count_connections(), 0);
    fixture
        .run_muse(["plan"])
        .assert_stdout_contains("`*.example.com` that is outside")
        .assert_stdout_contains(":8443` that");
}

#[test]
fn a_running_session_follows_each_edit_and_fails_closed() {
    let fixture = create_fixture("", "");
    let mut session = fixture.start_session();
    assert_eq!(session.request_with_curl("/items", ""), "200");
    let path = write_policy(&fixture, "[kinds.http]\ndeny = ['GET /items']");
    assert_eq!([session.request_with_curl("/items", ""), session.request_with_curl("/other", "")], ["403", "200"]);
    write_policy(&fixture, "[kinds.http");
    assert_ne!(session.request_with_curl("/other", ""), "200");
    fs::remove_file(path).unwrap();
    assert_ne!(session.request_with_curl("/other", ""), "200");
    assert_eq!(fixture.count_requests(), 2);
    write_policy(&fixture, "\u{feff}# nothing\r\n");
    wait_until("the restored file", || (session.request_with_curl("/items", "") == "200").then_some(()));
}

#[test]
fn responses_in_flight_are_aborted_when_the_policy_denies_them() {
    let (sender, bodies) = std::sync::mpsc::channel();
    let server = MockServer::start_tls(move |_| {
        let (response, body) = MockResponse::create_streamed();
        sender.send(body).unwrap();
        response
    });
    let network = server.build_network_table(&["api.example.com", "docs.example.org"]);
    let mut env = TestEnvironment::with_config(&format!(
        "{network}[egress]\nread = ['docs.example.org']\n{API}env = ['API_KEY']"
    ));
    for (script, policy) in [
        (build_curl_command("/stream", ""), "[kinds.http]\ndeny = ['GET /stream']"),
        ("curl -sS https://docs.example.org/".into(), "[egress]"),
    ] {
        let path = write_policy(&env, "");
        let command = env.set_env("MUSE_ORG_POLICY", path).build_muse_command(["exec", "--", "sh", "-c", &script]);
        let mut process = RunningProcess::start(command);
        let _body = wait_until("the request", || bodies.try_recv().ok());
        write_policy(&env, policy);
        wait_until("the abort", || process.get_child().try_wait().unwrap());
    }
    assert_eq!(env.run_muse(["audit", "--json"]).stdout.matches(LAYER).count(), 2);
}

#[test]
fn a_policy_that_cannot_be_used_stops_requests_and_applies() {
    let fixture = create_fixture("", "");
    let assert_closed = |expected: &str| {
        fixture.get("/items").assert_exit_code(1).assert_stderr_contains(LAYER).assert_stderr_contains(expected);
        fixture.run_muse(["apply", "--yes"]).assert_exit_code(1);
        fixture.run_agent_script("true").assert_exit_code(125);
        fixture.run_muse(["validate", "--organisation", "../policy.toml"]).assert_exit_code(1);
    };
    for (policy, expected) in [
        ("\n[kinds.http]\nallow = ['* /**']", "line 3: unknown field `allow`"),
        ("[kinds.githbu]\ndeny = []", "did you mean `github`?"),
        ("[kinds.github]\ndeny = ['GET /https://api.github.com/user']", "can't match"),
        ("[exec]\nmin_isolation = 'high'", "unknown variant"),
    ] {
        write_policy(&fixture, policy);
        assert_closed(expected);
    }
    fs::remove_file(fixture.root.join("policy.toml")).unwrap();
    assert_closed("doesn't exist");
    fs::create_dir(fixture.root.join("policy.toml")).unwrap();
    assert_closed("not a regular file");
    assert_eq!(fixture.count_requests(), 0);
}

#[test]
fn the_minimum_isolation_level_binds_new_and_running_sessions() {
    let fixture = create_fixture("", "");
    let mut session = fixture.start_session_with(&["--isolation", "none"]);
    assert_eq!(session.request_with_curl("/items", ""), "200");
    write_policy(&fixture, "[exec]\nmin_isolation = 'namespaces'");
    assert_ne!(session.request_with_curl("/items", ""), "200");
    assert_eq!(fixture.count_requests(), 1);
    for level in ["none", "landlock"] {
        let output = fixture.run_muse(["exec", "--isolation", level, "--", "touch", "ran"]).assert_exit_code(125);
        output.assert_stderr_contains(LAYER).assert_stderr_contains("requires isolation namespaces");
    }
    assert!(!fixture.project.join("ran").exists());
    fixture.run_agent_script("echo $MUSE_ISOLATION").assert_success().assert_stdout_contains("namespaces");
}

#[test]
fn exec_refuses_an_agent_that_could_write_the_policy() {
    let mut fixture = create_fixture("[exec]\nwritable = ['../shared']", "");
    for path in ["policy.toml", "../shared/policy.toml"] {
        let path = fixture.write_file(path, "");
        fixture.env.set_env("MUSE_ORG_POLICY", path);
        fixture.run_agent_script("true").assert_exit_code(125).assert_stderr_contains("the agent could write");
    }
}

#[test]
fn the_schema_of_the_policy_has_no_key_that_allows() {
    let schema = TestEnvironment::new().run_muse(["schema", "--organisation"]).assert_success().parse_json();
    let keys: Vec<_> = schema["definitions"]["KindRules"]["properties"].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["deny", "ask"]);
}
