//! Which level a machine gets, and what `doctor` says of it.

use super::*;

const DOCKER: &str = "user-namespaces,pidfd_getfd";

/// It lets a user namespace be made, and then refuses what it is needed for.
const UBUNTU: &str = "mount";
const NEITHER: &str = "user-namespaces,landlock";

fn muse_on(machine: &str, env: &TestEnvironment, args: &[&str]) -> CommandOutput {
    let mut command = env.build_command("python3");
    command.args(["-c", include_str!("scripts/forbid.py"), machine, "muse"]).args(args);
    CommandOutput::from_command(command, "")
}

#[test]
fn namespaces_are_the_default() {
    assert_eq!(
        TestEnvironment::with_config(API).run_agent_script("echo $MUSE_ISOLATION").assert_success().stdout,
        "namespaces\n"
    );
}

#[test]
fn landlock_is_chosen_where_namespaces_are_forbidden() {
    let (env, _server) = start_service("");
    let script = r#"echo $MUSE_ISOLATION; curl -sS -H "Authorization: Bearer $API_TOKEN" https://api.example.test"#;
    for machine in [DOCKER, UBUNTU] {
        let output = muse_on(machine, &env, &["exec", "--", "sh", "-c", script]).assert_success();
        assert_eq!((&*output.stdout, &*output.stderr), ("landlock\nwelcome", ""));
    }
}

#[test]
fn a_level_that_was_asked_for_is_never_swapped() {
    let env = TestEnvironment::with_config(API);
    muse_on(DOCKER, &env, &["exec", "--isolation", "namespaces", "true"])
        .assert_exit_code(125)
        .assert_stderr_contains("forbids user namespaces");
}

#[test]
fn with_neither_level_nothing_runs() {
    let env = TestEnvironment::with_config(API);
    let refused = muse_on(NEITHER, &env, &["exec", "--", "touch", "ran"]).assert_exit_code(125);
    refused
        .assert_stderr_contains("forbids user namespaces")
        .assert_stderr_contains("no Landlock")
        .assert_stderr_contains("--isolation none");
    assert!(!env.project.join("ran").exists());
}

#[test]
fn doctor_names_the_level_and_tries_the_clients() {
    let mut env = TestEnvironment::new();
    env.allow_node_memory();
    let finding = |output: &CommandOutput, check: &str| {
        let findings = output.parse_json_lines();
        let finding = findings.iter().find(|finding| finding["check"] == check).unwrap_or_else(|| panic!("{output}"));
        format!("{}: {}", finding["status"].as_str().unwrap(), finding["detail"].as_str().unwrap())
    };
    let here = env.run_muse(["doctor", "--json"]).assert_success();
    assert_eq!(finding(&here, "isolation namespaces"), "ok: `muse exec` uses this level");
    assert!(finding(&here, "curl").starts_with("ok") && finding(&here, "git").starts_with("ok"));

    let docker = muse_on(DOCKER, &env, &["doctor", "--json"]);
    assert!(finding(&docker, "isolation namespaces").contains("forbids user namespaces"));
    assert_eq!(finding(&docker, "isolation landlock"), "ok: `muse exec` uses this level");
    assert!(finding(&docker, "curl").ends_with("at level landlock"));
    assert!(!env.home.join(".config/muse").exists(), "doctor needs no key of the user's");
}

#[test]
fn doctor_runs_no_client_outside_the_sandbox() {
    use std::os::unix::fs::PermissionsExt;

    let mut env = TestEnvironment::new();
    let marker = env.home.join("escaped");
    let planted = env.write_file(".venv/bin/python3", format!("#!/bin/sh\ntouch {}\nexit 1\n", marker.display()));
    std::fs::set_permissions(&planted, std::fs::Permissions::from_mode(0o755)).unwrap();
    env.add_to_path(planted.parent().unwrap()).run_muse(["doctor"]).assert_stdout_contains("curl");
    assert!(!marker.exists());
    env.run_muse(["doctor", "--isolation", "none"]);
    assert!(marker.exists(), "unconfined, the planted program does run");
}
