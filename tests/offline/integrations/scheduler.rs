//! When integrations run, and how one's trouble stays its own.

use std::process::Stdio;

use super::*;
use crate::support::wait_until;

const STUCK: &str = "[integrations.stuck]\nkind = 'git'\nurl = 'git@localhost:app'\n";

/// Makes every SSH remote hang until its git has gone. Each try adds the id of that git to the file returned.
fn hang_ssh(env: &mut TestEnvironment) -> PathBuf {
    let tries = env.root.join("tries");
    install_script(env, "ssh", &format!("echo $$ >>{}\nexec cat", tries.display()));
    tries
}

/// Limit: `interval`
#[test]
fn an_interval_under_thirty_seconds_or_a_trusted_folder_is_a_config_error() {
    let env = TestEnvironment::new();
    for (line, remedy) in
        [("interval = '29s'", "30s"), ("trust = 'source'", "always `low`"), ("intervall = '1m'", "interval")]
    {
        env.write_file("muse.toml", format!("{FOLDER}{line}"));
        env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains(remedy);
    }
}

#[test]
fn a_baseline_notes_what_is_there_without_reporting_it() {
    let env = create_folder_environment("");
    let repo = Repo::new(&env, "app");
    env.apply_config(&format!("{FOLDER}{}", repo.build_config()));
    save_document(&env, "old", "old");
    repo.commit("old", &["a"]);
    assert_eq!(env.run_muse(["poll", "--baseline", "--json"]).assert_success().stdout, "");
    repo.commit("new", &["a"]);
    save_document(&env, "new", "new");
    assert_eq!(poll_titles(&env), ["new", "new"]);
}

/// Limit: `timeout`
#[test]
fn one_that_hangs_or_fails_is_recorded_and_stops_no_other() {
    let mut env = create_folder_environment(&format!(
        "{STUCK}timeout = '1s'\n[integrations.gone]\nkind = 'git'\nurl = 'file:///nowhere'"
    ));
    hang_ssh(&mut env);
    save_document(&env, "a", "one");
    let output = env
        .run_muse(["poll", "--json"])
        .assert_exit_code(1)
        .assert_stderr_contains("stuck: timed out after 1s")
        .assert_stderr_contains("gone: git ls-remote failed");
    assert_eq!(collect_field(&output.parse_json_lines(), "text"), ["one"]);
    assert_eq!(
        ["papers", "stuck", "gone"].map(|name| get_status(&env, name)["health"].clone()),
        ["ok", "error", "error"]
    );
}

#[test]
fn an_overlapping_poll_leaves_a_running_integration_alone_and_a_killed_one_leaves_no_lock() {
    let mut env = create_folder_environment(STUCK);
    let tries = hang_ssh(&mut env);
    let started = |count: usize| {
        let poll = env.build_muse_command(["poll"]).stderr(Stdio::null()).spawn().unwrap();
        wait_until("ssh to start", || fs::read_to_string(&tries).ok().filter(|tries| tries.lines().count() == count));
        poll
    };
    let mut first = started(1);
    wait_until("the folder's run, beside the stuck one", || {
        (get_status(&env, "papers")["health"] == "ok").then_some(())
    });
    env.run_muse(["poll", "stuck", "--force"]).assert_success().assert_stderr_contains("is being run by another poll");
    first.kill().and(first.wait()).unwrap();
    let mut second = started(2);
    assert_eq!(collect_field(&list_history(&env, "stuck"), "outcome"), ["interrupted", "running"]);
    second.kill().and(second.wait()).unwrap();
    for ssh in fs::read_to_string(&tries).unwrap().lines() {
        let is_running = || fs::read(format!("/proc/{ssh}/cmdline")).is_ok_and(|command| !command.is_empty());
        wait_until("the killed poll's children to end", || (!is_running()).then_some(()));
    }
}

#[test]
fn polls_started_together_run_an_integration_once() {
    let env = create_folder_environment("");
    save_document(&env, "a", "one");
    let polls: Vec<_> =
        (0..6).map(|_| env.build_muse_command(["poll"]).stderr(Stdio::null()).spawn().unwrap()).collect();
    assert!(polls.into_iter().all(|mut poll| poll.wait().unwrap().success()));
    assert_eq!((list_history(&env, "papers").len(), list_stored_observations(&env).len()), (1, 1));
}

#[test]
fn a_long_run_shows_progress_on_a_terminal_only() {
    let mut env = TestEnvironment::with_config(&format!("{STUCK}timeout = '3s'"));
    hang_ssh(&mut env);
    env.set_env("TERM", "xterm");
    let mut on_terminal = env.build_command("script");
    on_terminal.args(["--quiet", "--command", "muse poll", "/dev/null"]);
    CommandOutput::from_command(on_terminal, "").assert_stdout_contains("\x1b[2K").assert_stdout_contains("stuck ");
    env.run_muse(["poll", "--force"]).assert_exit_code(1).assert_output_excludes("\x1b");
}

#[test]
fn what_leaves_the_config_stays_until_it_is_pruned() {
    let env = TestEnvironment::new();
    Repo::create_polled(&env).commit("first", &["a"]);
    run_poll(&env);
    let mirror = get_mirror_path(&env);
    env.apply_config("");
    assert!(list_stored_observations(&env).len() == 1 && mirror.exists());
    env.run_muse(["apply", "--yes", "--prune"]).assert_success();
    assert!(list_stored_observations(&env).is_empty() && !mirror.exists());
}
