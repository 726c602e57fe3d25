use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::observations::{create_environment_with_observations, ids};
use super::serving::ServeProcess;
use crate::support::{CommandOutput, TestEnvironment, wait_until};

const PRINT_BATCH: &str = "cat \"$MUSE_OBSERVATIONS\"";

fn pending(env: &TestEnvironment, consumer: &str) -> Vec<i64> {
    ids(env.run_muse(["observations", "--json", "--consumer", consumer]))
}

fn on_new(env: &TestEnvironment, consumer: &str, script: &str) -> CommandOutput {
    env.run_muse(["exec", "--on-new", consumer, "--", "sh", "-c", script])
}

#[test]
fn each_consumer_moves_on_by_itself_and_never_back() {
    let env = create_environment_with_observations(3);
    let place = env.run_muse(["ack", "triage", "2", "--json"]).assert_success().parse_json();
    assert_eq!(place, json!({ "consumer": "triage", "acknowledged": 2, "pending": 1 }));
    env.run_muse(["ack", "triage", "1"]).assert_success();
    env.run_muse(["ack", "triage", "4"]).assert_exit_code(2).assert_stderr_contains("the last is 3");
    env.run_muse(["ack", "../triage", "1"]).assert_exit_code(2).assert_stderr_contains("a consumer's name");
    assert_eq!([pending(&env, "triage"), pending(&env, "digest")], [vec![3], vec![1, 2, 3]]);
    assert_eq!(ids(env.run_agent_script("muse ack digest 1 && muse observations --json --consumer digest")), [2, 3]);

    env.run_agent_script("muse ack --forget triage").assert_exit_code(3);
    env.run_muse(["ack", "--forget", "triage"]).assert_success();
    let listed = env.run_muse(["observations", "consumers", "--json"]).assert_success().parse_json();
    assert_eq!(listed, json!({ "consumer": "digest", "acknowledged": 1, "pending": 2 }));
}

#[test]
fn a_session_cannot_move_somebody_else_s_consumer() {
    let env = create_environment_with_observations(3);
    env.run_muse(["ack", "script", "1"]).assert_success();
    env.run_agent_script("muse ack model 1").assert_success();
    on_new(&env, "triage", "muse ack triage 1 && exit 7").assert_exit_code(7);
    for other in ["script", "triage"] {
        env.run_agent_script(&format!("muse ack {other} 3")).assert_exit_code(3).assert_stderr_contains("another name");
    }
    for other in ["script", "triage", "model"] {
        on_new(&env, "digest", &format!("muse ack {other} 3"))
            .assert_exit_code(3)
            .assert_stderr_contains("only for digest");
        assert_eq!(pending(&env, other), [2, 3]);
    }
    env.run_muse(["ack", "model", "2"]).assert_success();
    env.run_agent_script("muse ack model 3").assert_success();
    env.run_muse(["audit", "--json"])
        .assert_stdout_contains("not done: triage up to 3")
        .assert_output_excludes("not done: model up to 1");
    env.run_muse(["ack", "triage", "3"]).assert_success();
}

#[test]
fn a_session_that_used_the_name_first_cannot_make_on_new_skip_observations() {
    let env = create_environment_with_observations(3);
    env.run_agent_script("muse ack triage 3").assert_success();
    env.run_muse(["ack", "triage", "1"]).assert_success();
    assert_eq!(ids(on_new(&env, "triage", PRINT_BATCH)), [2, 3]);
}

/// Limit: an `--on-new` batch
#[test]
fn on_new_hands_over_bounded_batches_and_acknowledges_only_success() {
    let env = create_environment_with_observations(130);
    on_new(&env, "triage", "exit 7").assert_exit_code(7);
    on_new(&env, "triage", "kill -9 $$");
    env.run_muse(["exec", "--on-new", "triage", "--", "no-such-program"]).assert_exit_code(127);
    assert_eq!(ids(on_new(&env, "triage", PRINT_BATCH)), Vec::from_iter(1..=100));
    assert_eq!(ids(on_new(&env, "triage", PRINT_BATCH)), Vec::from_iter(101..=130));
    let idle = on_new(&env, "triage", "echo started; exit 1").assert_success();
    assert_eq!((idle.stdout.as_str(), idle.stderr.as_str()), ("", ""));
}

#[test]
fn on_new_never_overlaps_itself_and_a_killed_run_loses_nothing() {
    let env = create_environment_with_observations(1);
    let start = |consumer| {
        let mut command = env.build_muse_command(["exec", "--on-new", consumer, "--", "sh", "-c", "echo up; cat"]);
        let mut run = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        assert_eq!(BufReader::new(run.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap(), "up");
        run
    };
    let (mut finishing, mut killed) = (start("triage"), start("digest"));
    ServeProcess::start(&env).deliver_webhook("items", "arrives during the run");
    on_new(&env, "triage", "echo started").assert_success().assert_output_excludes("started");
    assert!(finishing.wait().unwrap().success());
    assert_eq!(pending(&env, "triage"), [2]);

    killed.kill().unwrap();
    killed.wait().unwrap();
    let again =
        wait_until("the lock to go", || Some(ids(on_new(&env, "digest", PRINT_BATCH))).filter(|ids| !ids.is_empty()));
    assert_eq!(again, [1, 2]);
}

/// Limit: consumers
#[test]
fn the_number_of_consumers_is_bounded() {
    let env = create_environment_with_observations(1);
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
                INSERT INTO consumers (name) SELECT 'c' || i FROM n";
    rusqlite::Connection::open(env.get_state_directory().join("state.db")).unwrap().execute_batch(fill).unwrap();
    env.run_muse(["ack", "last", "1"]).assert_success();
    env.run_agent_script("muse observations --consumer one-more")
        .assert_exit_code(1)
        .assert_stderr_contains("--forget");
    env.run_muse(["ack", "c1", "1"]).assert_success();
}
