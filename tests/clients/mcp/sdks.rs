//! Each SDK's client against each SDK's server, with a handshake and in the stateless revision.

use std::io::Write;

use super::fixture::{PYTHON, Sdk, TYPESCRIPT, Tracker, approve_call};
use crate::support::{RunningProcess, TestEnvironment, Transcript, get_tools_directory};

fn apply_config(env: &TestEnvironment, table: &str) {
    env.apply_config(&format!("{table}[exec]\nreadable = [{:?}]", get_tools_directory()));
}

fn run_sessions(client_sdk: Sdk, server_sdk: Sdk, response_mode: &str) {
    let mut env = TestEnvironment::new();
    let tracker = Tracker::start(&mut env, server_sdk, response_mode);
    apply_config(&env, &tracker.build_table("credential = 'env:API_TOKEN'"));
    env.run_muse(["verify", "tracker"]).assert_success().assert_stdout_contains(r#"reads = ["tool:list_issues"]"#);
    for (mode, expected_version) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        let script = format!("client.{}", client_sdk.1);
        let mut client =
            RunningProcess::start(env.build_muse_command(["exec", "--", client_sdk.0, &script, &tracker.url, mode]));
        let _diagnostics = Transcript::from_reader(client.get_child().stderr.take().unwrap());
        let mut transcript = Transcript::from_reader(client.get_child().stdout.take().unwrap());
        assert_eq!(transcript.wait_for_text("\n"), format!("{expected_version} list_issues,create_issue the guide\n"));
        let mut call_tool = |call: &str, expected_prefix: &str, expected_text: &str| {
            writeln!(client.get_child().stdin.as_mut().unwrap(), "{call}").unwrap();
            let result = transcript.wait_for_text("\n");
            assert!(result.starts_with(expected_prefix) && result.contains(expected_text), "{mode} {call}: {result}");
        };
        let asked_call = r#"["create_issue", {"team": "OPS", "title": "b"}]"#;
        call_tool(r#"["create_issue", {"team": "ENG", "title": "a"}]"#, "ok:", "created a");
        call_tool(r#"["delete_issues", {}]"#, "error:", "deny rule `tool:delete_*`");
        call_tool(asked_call, "error:", "muse approve");
        approve_call(&env, r#"tool:create_issue {"team":"OPS","title":"b"}"#);
        call_tool(asked_call, "ok:", "created b");
        call_tool(
            r#"["list_issues", {}]"#,
            "ok:",
            if mode == "legacy" { "issues: a,b\"" } else { "issues: a,b,a,b\"" },
        );
        client.wait_for_output().assert_success();
    }
}

#[test]
fn python_client_uses_python_server() {
    run_sessions(PYTHON, PYTHON, "json");
}

#[test]
fn python_client_uses_typescript_server() {
    run_sessions(PYTHON, TYPESCRIPT, "sse");
}

#[test]
fn typescript_client_uses_python_server() {
    run_sessions(TYPESCRIPT, PYTHON, "sse");
}

#[test]
fn typescript_client_uses_typescript_server() {
    run_sessions(TYPESCRIPT, TYPESCRIPT, "json");
}

#[test]
fn login_and_refresh_work_with_the_python_authorization_server() {
    let mut env = TestEnvironment::new();
    let tracker = Tracker::start(&mut env, PYTHON, "sse");
    apply_config(&env, &tracker.build_table(""));
    env.run_muse(["verify", "tracker"]).assert_exit_code(1).assert_stderr_contains("muse login tracker");
    let mut login = RunningProcess::start(env.build_muse_command(["login", "tracker", "--no-browser"]));
    let mut transcript = Transcript::from_reader(login.get_child().stderr.take().unwrap());
    transcript.wait_for_text("visit:\n\n");
    env.run_shell(&format!("curl -fsSL '{}'", transcript.wait_for_text("\n").trim())).assert_success();
    login.wait_for_output().assert_success();
    let output =
        env.run_muse_with_input(["exec", "--", "python", "client.py", &tracker.url, "auto"], r#"["list_issues"]"#);
    output.assert_success().assert_stdout_contains("ok: \"issues: \"");
}
