//! A source that returns to an earlier state is reported each time.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::*;
use crate::support::{MockResponse, MockServer};

#[test]
fn each_revert_of_a_file_is_reported_once_across_killed_and_overlapping_polls() {
    let env = create_folder_environment("");
    let expected = ["A", "B", "A", "B", "A", "B", "A", "B"];
    for (index, content) in expected.into_iter().enumerate() {
        save_document(&env, "plan.txt", content);
        let spawn_poll = || env.build_muse_command(["poll", "--force"]).stderr(Stdio::null()).spawn().unwrap();
        let mut polls = [spawn_poll(), spawn_poll()];
        std::thread::sleep(Duration::from_millis(10 * index as u64));
        polls[0].kill().unwrap();
        polls.iter_mut().for_each(|poll| drop(poll.wait()));
        run_poll(&env);
    }
    assert_eq!(list_stored_observations(&env).into_iter().map(|found| found.text).collect::<Vec<_>>(), expected);
}

#[test]
fn a_restored_file_and_one_overwritten_with_a_copy_are_reported() {
    let env = create_folder_environment("");
    let path = save_document(&env, "a.txt", "one");
    save_document(&env, "b.txt", "two");
    run_poll(&env);
    fs::remove_file(path).unwrap();
    assert_nothing_new(&env);
    for content in ["one", "two"] {
        save_document(&env, "a.txt", content);
        assert_eq!(poll_titles(&env), ["a.txt"]);
        assert_nothing_new(&env);
    }
}

#[test]
fn files_that_were_unreadable_or_open_for_a_time_are_not_reported_again() {
    let env = create_folder_environment("");
    let path = save_document(&env, "sub/a.txt", "one");
    run_poll(&env);
    for mode in [0o000, 0o755] {
        fs::set_permissions(path.parent().unwrap(), fs::Permissions::from_mode(mode)).unwrap();
        assert_nothing_new(&env);
    }
    let writer = File::options().append(true).open(save_document(&env, "sub/a.txt", "one")).unwrap();
    assert_nothing_new(&env);
    assert!(get_document_status(&env, "sub/a.txt").starts_with("waiting"));
    drop(writer);
    assert_nothing_new(&env);
}

#[test]
fn a_branch_that_moves_back_and_forward_again_is_reported_each_time() {
    let env = TestEnvironment::new();
    let repo = Repo::create_polled(&env);
    let [first, second] = ["first", "second"].map(|subject| repo.commit(subject, &["a"]));
    run_poll(&env);
    for target in [&first, &second, &first, &second] {
        repo.run_git(&["reset", "--hard", target]);
        assert_eq!(env.run_muse(["poll", "--force", "--json"]).assert_success().parse_json()["data"]["to"], **target);
        assert_nothing_new(&env);
    }
}

#[test]
fn a_metric_that_returns_to_an_earlier_state_is_reported_each_time() {
    let request_count = AtomicUsize::new(0);
    let server = MockServer::start_plain(move |_| {
        let value = ["9", "1"][request_count.fetch_add(1, Ordering::SeqCst) % 2];
        MockResponse::from_json(json!({ "data": { "resultType": "scalar", "result": [1, value] } }))
    });
    let env = TestEnvironment::with_config(&format!(
        "[integrations.prod]\nkind = 'prometheus'\nurl = 'http://{}'\nqueries.errors = {{ expr = 'e', above = 5 }}",
        server.address
    ));
    for expected in ["above", "recovered", "above", "recovered"] {
        assert_eq!(run_poll(&env)[0]["data"]["event"], expected);
    }
}
