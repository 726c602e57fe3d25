//! Kills, clocks that jump, and retention: none may lose or repeat an observation.

use std::process::Stdio;
use std::time::Instant;

use super::*;
use crate::support::soak;

#[test]
fn polls_killed_at_random_moments_lose_and_repeat_nothing() {
    let env = create_folder_environment("");
    let repo = Repo::new(&env, "app");
    env.apply_config(&format!("{FOLDER}{}", repo.build_config()));
    let mut commits = repo.commit_many(0..1);
    let started = Instant::now();
    run_poll(&env);
    let (mut span, mut files, mut killed) = (started.elapsed(), Vec::new(), 0);
    for round in soak::list_rounds(20).map(|round| round as usize + 1) {
        commits.extend(repo.commit_many(round * 3..round * 3 + 3));
        for name in (0..5).map(|number| format!("{round}-{number}")) {
            save_document(&env, &name, &name);
            files.push(name);
        }
        let mut polling = env.build_muse_command(["poll", "--force"]).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(span.mul_f64(soak::get_random_fraction(round as u64)));
        let ended = polling.kill().and(polling.wait()).unwrap();
        assert!(matches!(ended.code(), None | Some(0)), "round {round}: {:?}", list_history(&env, "app").pop());
        // The span follows the length of a poll, so that kills land in all its parts.
        span = span.mul_f64(if ended.success() { 0.7 } else { 1.1 });
        killed += usize::from(!ended.success());
    }
    assert!(killed > 0);
    // A child that was being started holds the lock for the moment that it outlives its poll.
    crate::support::wait_until("a whole poll", || {
        env.run_muse(["poll", "papers", "app", "--force"])
            .assert_success()
            .stderr
            .find("another poll")
            .is_none()
            .then_some(())
    });
    let all = list_stored_observations(&env);
    let titles = |name: &str| all.iter().filter(|one| one.integration == name).map(|one| one.title.clone()).collect();
    let (mut reported_files, reported_commits): (Vec<_>, Vec<_>) = (titles("papers"), titles("app"));
    reported_files.sort();
    files.sort();
    assert_eq!((reported_files, &reported_commits), (files, &commits));
    assert_eq!(get_status(&env, "app")["observations"], commits.len());
}

#[test]
fn a_poll_that_cannot_write_fails_and_the_next_one_loses_nothing() {
    let env = create_folder_environment("");
    run_poll(&env);
    for number in 0..100 {
        save_document(&env, number.to_string(), format!("{number} ").repeat(2000));
    }
    let mut cramped = env.build_command("sh");
    cramped.args(["-c", "trap '' XFSZ; ulimit -f 400; exec muse poll --force"]);
    CommandOutput::from_command(cramped, "").assert_exit_code(1).assert_stderr_contains("database");
    run_poll(&env);
    assert_eq!(list_stored_observations(&env).len(), 100);
}
