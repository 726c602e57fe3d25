//! `cmd:` and `op://` credentials, `credential_ttl` and `MUSE_AGE_KEY_COMMAND`.

use std::io::Write;

use muse::vault::AppliedState;

use super::*;
use crate::support::fixtures::approvals::fixture::{Fixture, build_curl_command};
use crate::support::{RunningProcess, TOKEN, Transcript, open_terminal, read_files_recursively, wait_until};

/// Writes a program outside the project that appends a line to `runs` and then runs `script`.
fn install_program(env: &TestEnvironment, script: &str) -> PathBuf {
    let runs = env.root.join("runs");
    env.write_executable(env.root.join("bin/manager"), format!("#!/bin/sh\necho >>{}\n{script}\n", runs.display()))
}

fn count_runs(env: &TestEnvironment) -> usize {
    fs::read_to_string(env.root.join("runs")).unwrap_or_default().len()
}

fn build_config(reference: &str) -> String {
    API.replace("\"env:API_TOKEN\"", &toml::Value::from(reference).to_string())
}

/// A project whose connector `api` has the program's output as its credential.
fn create_renewing_fixture(ttl: &str) -> Fixture {
    let fixture = Fixture::new("");
    let program = install_program(&fixture, &format!("echo '{TOKEN}'"));
    let table = format!("credential = 'cmd:{}'\ncredential_ttl = '{ttl}'\nenv =", program.display());
    let config = fixture.build_config("").replace("credential = \"env:API_TOKEN\"\n            env =", &table);
    fixture.apply_config(&config);
    fixture
}

fn expire_credential(env: &TestEnvironment) {
    let expire = |applied: &mut AppliedState| {
        applied.bindings.get_mut("api").unwrap().last_run.as_mut().unwrap().finished_at = jiff::Timestamp::UNIX_EPOCH;
        Ok(())
    };
    open_project(env).update(expire).unwrap();
}

#[test]
fn a_command_runs_only_after_consent_and_its_output_is_never_shown_or_written() {
    let mut env = TestEnvironment::new();
    let program = install_program(&env, "echo \"$API_TOKEN\"");
    env.set_env("API_TOKEN", TOKEN).add_to_path(program.parent().unwrap());
    env.write_file("muse.toml", build_config("cmd:manager"));
    env.run_muse(["validate"]).assert_success();
    env.run_muse(["plan"])
        .assert_stdout_contains("! api: stored, from cmd:manager")
        .assert_stdout_contains("bin/manager");
    env.run_muse(["apply"]).assert_exit_code(2);
    env.run_muse(["secret", "encrypt", "api", "--stored"]).assert_exit_code(2);
    assert_eq!(count_runs(&env), 0);

    env.run_muse(["apply", "--yes"]).assert_success().assert_output_excludes(TOKEN);
    assert_eq!((get_token(&env, "api").unwrap().as_str(), count_runs(&env)), (TOKEN, 1));
    assert!(!read_files_recursively(&env.root).contains(TOKEN));
    for command in ["status", "plan"] {
        env.run_muse([command]).assert_success();
    }
    propose_config(&env, &build_config("cmd:manager --other"), &[]).assert_exit_code(2).assert_stderr_contains("--yes");
    assert_eq!(count_runs(&env), 1);

    env.set_env("API_TOKEN", "rotated-5be1d07c4a9e3f28");
    propose_config(&env, &build_config("cmd:manager"), &[]).assert_success().assert_stdout_contains("api: rotated");
    let redirected = build_config("cmd:manager").replace("api.example.com", "other.example.com");
    propose_config(&env, &redirected, &["--yes"]).assert_exit_code(2).assert_stderr_contains("--rebind api");
}

#[test]
fn a_one_password_reference_is_one_argument_of_op_read() {
    let mut env = TestEnvironment::new();
    let script = format!("#!/bin/sh\n[ \"$#:$1:$2:$3\" = '3:read:-n:op://My Vault/api/token' ] && printf %s '{TOKEN}'");
    let program = env.write_executable(env.root.join("bin/op"), script);
    let config = build_config("op://My Vault/api/token");
    env.set_env("PATH", "/nonexistent");
    propose_config(&env, &config, &["--yes"]).assert_exit_code(2).assert_stderr_contains("the program op of op://");
    env.add_to_path(program.parent().unwrap()).apply_config(&config);
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}

#[test]
fn multi_line_output_is_parsed_whole() {
    let env = TestEnvironment::new();
    let program = install_program(&env, &format!("printf '{{\\r\\n \"api_key\": \"%s\"\\r\\n}}\\r\\n' '{TOKEN}'"));
    env.apply_config(&build_config(&format!("cmd:{}", program.display())));
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}

#[test]
fn a_failure_stops_the_apply_with_its_stderr_and_keeps_the_stored_value() {
    let env = TestEnvironment::new();
    let config = build_config(&format!("cmd:{}", install_program(&env, &format!("echo '{TOKEN}'")).display()));
    env.apply_config(&config);
    for (script, expected) in [
        ("echo partial; echo 'vault is locked' >&2; exit 4", "failed with exit status: 4; stderr: vault is locked"),
        ("echo 'no such item' >&2; echo", "printed nothing on stdout; stderr: no such item"),
        ("printf '\\033[2Jgone' >&2; exit 1", "gone"),
        ("printf '\\377\\001\\377'", "not UTF-8"),
        ("yes", "more than 64 KiB"),
    ] {
        install_program(&env, script);
        let output = propose_config(&env, &config, &[]).assert_exit_code(2);
        output.assert_stderr_contains(expected).assert_output_excludes("\u{1b}");
        let optional = propose_config(&env, &format!("{config}optional = true"), &[]).assert_success();
        optional.assert_stdout_contains(expected).assert_stdout_contains("the stored value stays");
        assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
    }
}

/// Limit: a credential's or the master key's command
#[test]
fn a_command_that_hangs_is_killed_with_its_children() {
    let env = TestEnvironment::new();
    let pid_file = env.root.join("pid");
    let program =
        install_program(&env, &format!("echo connecting >&2; sleep 600 & echo $! >{}; wait", pid_file.display()));
    let output = propose_config(&env, &build_config(&format!("cmd:{}", program.display())), &["--yes"]);
    output.assert_exit_code(2).assert_stderr_contains("timed out after 30 s; stderr: connecting");
    let command_line = format!("/proc/{}/cmdline", fs::read_to_string(pid_file).unwrap().trim());
    wait_until("the child to end", || fs::read(&command_line).unwrap_or_default().is_empty().then_some(()));
}

#[test]
fn a_command_prompts_on_the_terminal_after_the_confirmation() {
    let env = TestEnvironment::new();
    let program = install_program(&env, "printf 'Passphrase: ' >&2; read answer; echo \"token-for-$answer\"");
    env.write_file("muse.toml", build_config(&format!("cmd:{}", program.display())));
    let (mut controller, terminal) = open_terminal();
    let mut command = env.build_muse_command(["apply"]);
    command.stdin(terminal.try_clone().unwrap()).stdout(terminal.try_clone().unwrap()).stderr(terminal);
    let process = RunningProcess::from_child(command.spawn().unwrap());
    let mut transcript = Transcript::from_reader(controller.try_clone().unwrap());
    transcript.wait_for_text("[y/N]");
    assert_eq!(count_runs(&env), 0);
    controller.write_all(b"y\n").unwrap();
    transcript.wait_for_text("Passphrase: ");
    controller.write_all(b"open-sesame\n").unwrap();
    process.wait_for_output().assert_success();
    assert_eq!(get_token(&env, "api").unwrap(), "token-for-open-sesame");
}

#[test]
fn a_command_cannot_use_a_file_that_an_agent_may_write() {
    let mut env = TestEnvironment::new();
    let script = format!("#!/bin/sh\necho >>{}/runs; echo '{TOKEN}'", env.root.display());
    for path in ["tool.sh", ".venv/bin/local-tool", "../scratch/tool.sh", "../other/tool.sh"] {
        env.write_executable(path, &script);
    }
    env.write_file("../other/muse.toml", "");
    run_muse_in(&env, &env.root.join("other"), &["apply", "--yes"]).assert_success();
    env.write_executable("../bin/wrapper", format!("#!{}/tool.sh\n", env.project.display()));
    std::os::unix::fs::symlink(env.project.join("tool.sh"), env.root.join("bin/into-project")).unwrap();
    std::os::unix::fs::symlink("/bin/echo", env.project.join("out-of-project")).unwrap();
    let (root, project) = (env.root.display().to_string(), env.project.clone());
    env.add_to_path(&project.join(".venv/bin")).apply_config(&format!("[exec]\nwritable = ['{root}/scratch']"));
    for line in [
        "./tool.sh",
        "sh tool.sh",
        "local-tool",
        "./out-of-project text",
        "ROOT/bin/into-project",
        "ROOT/bin/wrapper",
        "sh ROOT/project/not-yet-there.sh",
        "sh ~/../project/tool.sh",
        "sh -c 'cat ROOT/project/tool.sh | sh'",
        "grep --file=ROOT/project/tool.sh",
        "ROOT/scratch/tool.sh",
        "ROOT/other/tool.sh",
    ] {
        let config = format!("{}optional = true", build_config(&format!("cmd:{}", line.replace("ROOT", &root))));
        propose_config(&env, &config, &["--yes"]).assert_exit_code(2).assert_stderr_contains("an agent may write");
    }
    assert_eq!(count_runs(&env), 0);
}

#[test]
fn a_command_gets_no_working_directory_or_variable_that_leads_to_the_project() {
    let mut env = TestEnvironment::new();
    let project = env.project.clone();
    env.set_env("TOOL_CONFIG", project.join("tool.ini")).set_env("NODE_OPTIONS", "-r x").set_env("KEPT", "kept");
    env.add_to_path(&project.join("bin"));
    let program = install_program(&env, "echo \"$(pwd),$TOOL_CONFIG,$NODE_OPTIONS,$KEPT,$1,$2,${PATH##*/project/*}\"");
    env.apply_config(&build_config(&format!("cmd:{} $KEPT ~/file", program.display())));
    let token = get_token(&env, "api").unwrap();
    assert!(token.starts_with(&format!("/,,,kept,$KEPT,{}/file,/", env.home.display())), "{token}");
}

#[test]
fn validate_rejects_shell_syntax_and_a_ttl_without_a_command() {
    let env = TestEnvironment::new();
    for (config, expected) in [
        (build_config("cmd:pass show api | head -1"), "sh -c"),
        (build_config("op://vault/item"), "op://VAULT/ITEM/FIELD"),
        (format!("{API}credential_ttl = '5m'"), "only a `cmd:` or `op://` credential"),
        (format!("{}credential_ttl = '0s'", build_config("cmd:true")), "`1s` or more"),
    ] {
        env.write_file("muse.toml", config);
        env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains(expected);
    }
}

#[test]
fn every_line_of_the_manual_is_a_command_reference() {
    let rows = include_str!("../../../docs/sources.md").lines().filter_map(|line| line.strip_suffix("` |"));
    let lines: Vec<_> = rows.skip(1).map(|row| row.rsplit('`').next().unwrap().replace("\\|", "|")).collect();
    assert_eq!(lines.len(), 12);
    for line in lines {
        assert!(line.parse::<muse::credential::provider::Reference>().unwrap().has_side_effects(), "{line}");
    }
}

#[test]
fn an_expired_value_is_renewed_once_across_processes_and_both_values_are_scrubbed() {
    let fixture = create_renewing_fixture("1h");
    let mut session = fixture.start_session();
    assert_eq!((session.request_with_curl("/items", ""), count_runs(&fixture)), ("200".into(), 1));

    let renewed = "renewed-5be1d07c4a9e3f28";
    install_program(&fixture, &format!("sleep 1; echo {renewed}"));
    expire_credential(&fixture);
    let processes: Vec<_> = (0..4).map(|_| fixture.start(&["run", "api", "/echo"])).collect();
    let echo = session.run(&format!("{0} & {0}; wait", build_curl_command("/echo", "")));
    assert!(echo.starts_with("Bearer ") && !echo.contains(renewed), "{echo}");
    for process in processes {
        process.wait_for_output().assert_success().assert_output_excludes(renewed);
    }
    assert_eq!(count_runs(&fixture), 2);
    let requests = fixture.server.list_requests();
    let sent: Vec<_> = requests[1..].iter().map(|request| request.get_header("authorization")).collect();
    assert_eq!(sent, [format!("Bearer {renewed}").as_str(); 6]);
    assert!(!fixture.read_log_text().contains(renewed));
}

#[test]
fn a_value_expires_by_the_clock() {
    let fixture = create_renewing_fixture("1s");
    wait_until("a second run", || {
        fixture.get("/items").assert_success();
        (count_runs(&fixture) > 1).then_some(())
    });
}

#[test]
fn a_failed_renewal_keeps_the_stored_value_and_tells_only_the_user() {
    let fixture = create_renewing_fixture("1h");
    install_program(&fixture, "echo 'session has expired' >&2; exit 1");
    expire_credential(&fixture);
    let script = format!("{0}; {0}; muse status --json", build_curl_command("/items", ""));
    let output = fixture.run_agent_script(&script).assert_success();
    assert!(output.stdout.starts_with(r#"{"ok":true}{"ok":true}"#) && !output.stdout.contains("expired"), "{output}");
    output.assert_stderr_contains("api keeps its stored credential").assert_stderr_contains("session has expired");
    assert_eq!(fixture.server.list_requests()[1].get_header("authorization"), format!("Bearer {TOKEN}"));
    assert_eq!(count_runs(&fixture), 2);
    fixture.run_muse(["verify", "api"]).assert_exit_code(1).assert_stderr_contains("session has expired");

    install_program(&fixture, "echo renewed-5be1d07c4a9e3f28");
    expire_credential(&fixture);
    fixture.run_muse(["verify", "api"]).assert_success();
    assert_eq!(get_token(&fixture, "api").unwrap(), "renewed-5be1d07c4a9e3f28");
}

#[test]
fn a_program_that_has_become_writable_is_not_run_and_stops_exec() {
    let fixture = create_renewing_fixture("1h");
    let program = fixture.root.join("bin/manager");
    fs::rename(&program, fixture.project.join("manager")).unwrap();
    std::os::unix::fs::symlink(fixture.project.join("manager"), &program).unwrap();
    expire_credential(&fixture);
    fixture.get("/items").assert_success().assert_stderr_contains("an agent may write");
    fixture.run_agent_script("true").assert_exit_code(125).assert_stderr_contains("an agent may write");
    assert_eq!(count_runs(&fixture), 1);
}

#[test]
fn the_master_key_comes_from_a_command_that_runs_once_for_each_process() {
    let mut env = TestEnvironment::new();
    let keyring = env.write_file(env.root.join("keyring"), muse::vault::Key::generate().current_text().expose());
    let program = install_program(&env, &format!("cat {}", keyring.display()));
    env.set_env("API_TOKEN", TOKEN).set_env("MUSE_AGE_KEY_COMMAND", &program).apply_config(API);
    assert_eq!((count_runs(&env), get_key_path(&env).exists()), (1, false));
    let output = env.run_agent_script("echo \"[$MUSE_AGE_KEY_COMMAND]\"").assert_success();
    assert_eq!((output.stdout.as_str(), count_runs(&env)), ("[]\n", 2));

    env.run_muse(["key", "rotate"]).assert_exit_code(2).assert_stderr_contains("--to FILE");
    env.run_muse(["key", "rotate", "--to", "../new-key"]).assert_success();
    env.run_muse(["status"]).assert_exit_code(1).assert_stderr_contains("MUSE_AGE_KEY_COMMAND doesn't open");
    fs::copy(env.root.join("new-key"), &keyring).unwrap();
    env.run_muse(["status"]).assert_success();

    install_program(&env, "echo 'keyring is locked' >&2; exit 1");
    env.run_muse(["status"]).assert_exit_code(1).assert_stderr_contains("keyring is locked");
    let in_project = env.write_executable("key.sh", format!("#!/bin/sh\ncat {}", keyring.display()));
    env.set_env("MUSE_AGE_KEY_COMMAND", in_project);
    env.run_muse(["status"]).assert_exit_code(2).assert_stderr_contains("an agent may write");
    assert!(!get_key_path(&env).exists());
}
