//! Kills, clocks that jump, and retention: none may lose or repeat an observation.

use super::*;

#[test]
fn retention_waits_for_every_consumer_and_repeats_nothing() {
    let mut env = create_folder_environment("[retention]\nobservations = '1d'\nhistory = '1d'");
    let kept = |env: &TestEnvironment| {
        list_stored_observations(env).into_iter().map(|observation| observation.id).collect::<Vec<_>>()
    };
    for name in ["a", "b", "c"] {
        save_document(&env, name, format!("word {name}"));
    }
    run_poll(&env);
    let found = |env: &TestEnvironment| {
        env.run_muse(["observations", "--search", "word", "--json"]).assert_success().parse_json_lines().len()
    };
    assert_eq!(found(&env), 3);
    env.run_muse(["ack", "quick", "3"]).assert_success();
    env.run_muse(["ack", "slow", "1"]).assert_success();
    run_poll(&env);
    assert_eq!(kept(&env), [1, 2, 3]);
    env.set_clock("+2d");
    run_poll(&env);
    assert_eq!((kept(&env), found(&env), list_history(&env, "papers").len()), (vec![2, 3], 2, 1));
    env.run_muse(["ack", "slow", "3"]).assert_success();
    run_poll(&env);
    assert!(kept(&env).is_empty());
    save_document(&env, "a again", "word a");
    save_document(&env, "d", "word d");
    assert_eq!(poll_titles(&env), ["d"]);
    assert_eq!((kept(&env), found(&env)), (vec![4], 1));
}

#[test]
fn a_clock_that_jumps_stops_no_polling_and_empties_no_store() {
    let mut env = create_folder_environment("");
    let offsets = ["+0", "+3650d", "+0", "-3650d", "+0"];
    for (number, offset) in offsets.into_iter().enumerate() {
        save_document(&env, number.to_string(), number.to_string());
        env.set_clock(offset);
        assert_eq!(env.run_muse(["poll", "--json"]).assert_success().parse_json_lines().len(), 1, "at {offset}");
    }
    assert_eq!(
        (list_stored_observations(&env).len(), list_history(&env, "papers").len()),
        (offsets.len(), offsets.len())
    );
    assert_eq!(get_status(&env, "papers")["health"], "ok");
}
