//! When integrations run, and how one's trouble stays its own.

use super::*;

#[test]
fn only_what_is_due_runs_and_nothing_is_said_when_nothing_happened() {
    let mut env = create_folder_environment("interval = '10m'");
    save_document(&env, "a", "one");
    assert_eq!(env.run_muse(["poll"]).assert_success().stderr, "papers: 1 new observation\n");
    save_document(&env, "b", "two");
    let idle = env.run_muse(["poll"]).assert_success();
    assert_eq!(idle.stdout + &idle.stderr, "");
    env.set_clock("+10m");
    assert_eq!(collect_field(&env.run_muse(["poll", "--json"]).assert_success().parse_json_lines(), "text"), ["two"]);
    let unchanged = env.run_muse(["poll", "--force"]).assert_success();
    assert_eq!(unchanged.stdout + &unchanged.stderr, "");
    assert_eq!(collect_field(&list_history(&env, "papers"), "outcome"), ["ok"; 3]);
    env.run_muse(["poll", "paper"]).assert_exit_code(2).assert_stderr_contains("did you mean `papers`?");
}

#[test]
fn a_one_minute_interval_runs_on_every_tick_of_a_jittery_cron() {
    let mut env = create_folder_environment("interval = '1m'");
    for time in ["00:04", "01:00", "02:07", "03:00", "03:30"] {
        env.set_clock(&format!("@2040-01-01 00:{time}"));
        env.run_muse(["poll"]).assert_success();
    }
    assert_eq!(list_history(&env, "papers").len(), 4);
}

#[test]
fn health_goes_through_new_ok_error_stale_and_disabled() {
    let mut env = create_folder_environment("interval = '1h'");
    assert_eq!(get_status(&env, "papers")["health"], "new");
    save_document(&env, "a", "one");
    run_poll(&env);
    let healthy = get_status(&env, "papers");
    assert!(healthy["health"] == "ok" && healthy["items"] == 1 && healthy["observations"] == 1, "{healthy}");
    fs::remove_dir_all(env.project.join("in")).unwrap();
    env.run_muse(["poll", "--force"]).assert_exit_code(1).assert_stderr_contains("papers: can't open the folder");
    let failed = get_status(&env, "papers");
    assert!(failed["health"] == "error" && failed["last_error"].is_string(), "{failed}");
    save_document(&env, "a", "one");
    assert_nothing_new(&env);
    for (offset, health) in [("+170m", "ok"), ("+181m", "stale")] {
        env.set_clock(offset);
        assert_eq!(get_status(&env, "papers")["health"], health);
    }
    env.apply_config(&format!("{FOLDER}enabled = false"));
    save_document(&env, "b", "two");
    assert_eq!(
        env.run_muse(["poll", "papers", "--force", "--json"])
            .assert_success()
            .assert_stderr_contains("is disabled")
            .stdout,
        ""
    );
    assert_eq!(get_status(&env, "papers")["health"], "disabled");
    assert_eq!(collect_field(&list_history(&env, "papers"), "outcome"), ["ok", "error", "ok"]);
}
