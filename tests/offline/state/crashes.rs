//! `kill -9` at seeded moments.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;
use crate::support::{TOKEN, soak, wait_until};

const ROUNDS: u64 = 25;

fn duration_of(env: &TestEnvironment, args: &[&str]) -> Duration {
    let start = Instant::now();
    env.run_muse(args).assert_success();
    start.elapsed()
}

/// Kills the command somewhere in the time that it usually takes.
fn kill(env: &TestEnvironment, args: &[&str], usual: Duration, round: u64) {
    let mut child = env.build_muse_command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(usual.mul_f64(soak::get_random_fraction(round)));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_killed_apply_changes_a_host_and_its_credential_together_or_not_at_all() {
    let args = ["apply", "--yes", "--rebind", "api"];
    let mut env = TestEnvironment::new();
    let prepare = |env: &mut TestEnvironment, name: &str| {
        env.set_env("API_TOKEN", format!("token-for-{name}.example.com"));
        env.write_file("muse.toml", API.replace("api.example", &format!("{name}.example")));
    };
    prepare(&mut env, "first");
    env.run_muse(args).assert_success();
    prepare(&mut env, "second");
    let usual = duration_of(&env, &args);
    for round in soak::list_rounds(ROUNDS) {
        prepare(&mut env, &format!("round{round}"));
        kill(&env, &args, usual, round);
        let host = read_vault(&env).config.connectors["api"].base_url.as_ref().unwrap().origin().authority();
        assert_eq!(get_token(&env, "api").unwrap(), format!("token-for-{host}"), "round {round}");
    }
    env.run_muse(args).assert_success();
    env.run_muse(["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    assert!(read_file_tree(&env.home).values().all(|bytes| !contains_text(bytes, "token-for-")));
}

#[test]
fn a_killed_first_apply_can_be_run_again() {
    let fresh = || {
        let mut env = TestEnvironment::new();
        env.set_env("API_TOKEN", TOKEN).write_file("muse.toml", API);
        env
    };
    let usual = duration_of(&fresh(), &["apply", "--yes"]);
    for round in soak::list_rounds(ROUNDS) {
        let env = fresh();
        kill(&env, &["apply", "--yes"], usual, round);
        env.run_muse(["apply", "--yes"]).assert_success();
        env.run_muse(["status"]).assert_success();
        assert_eq!(get_token(&env, "api").unwrap(), TOKEN, "round {round}");
    }
}

#[test]
fn every_vault_opens_after_a_killed_rotation() {
    let env = TestEnvironment::with_config(API);
    let configs = ["muse.toml", "b.toml", "c.toml"];
    for config in configs {
        env.write_file(config, API);
        env.run_muse(["apply", "--yes", "--config", config]).assert_success();
    }
    let usual = duration_of(&env, &["key", "rotate"]);
    for round in soak::list_rounds(ROUNDS) {
        let args: &[&str] = if round % 3 == 2 { &["key", "prune", "--yes"] } else { &["key", "rotate"] };
        kill(&env, args, usual, round);
        for config in configs {
            env.run_muse(["secret", "list", "--config", config]).assert_success().assert_stdout_contains("stored");
        }
        if round % 10 == 9 {
            env.run_muse(["key", "prune", "--yes"]).assert_success();
        }
    }
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}

#[test]
fn what_a_killed_import_leaves_is_removed_and_a_running_one_is_left_alone() {
    let env = TestEnvironment::with_config(API);
    env.run_muse(["state", "export", "--no-secrets", "--plain", "cache"]).assert_success();
    let (export, folder) = (fs::read(env.project.join("cache")).unwrap(), env.get_state_directory().join("snapshots"));
    let snapshots = || fs::read_dir(&folder).unwrap().count();
    let mut import = env.build_muse_command(["state", "import"]).stdin(Stdio::piped()).spawn().unwrap();
    import.stdin.as_mut().unwrap().write_all(&export[..4096]).unwrap();
    wait_until("the snapshot", || (snapshots() == 1).then_some(()));
    env.run_muse(["status"]).assert_success();
    import.kill().and(import.wait()).unwrap();
    assert_eq!(snapshots(), 1);
    env.run_muse(["status"]).assert_success();
    assert_eq!(snapshots(), 0);
}
