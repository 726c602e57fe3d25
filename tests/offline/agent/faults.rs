//! `muse serve` when it is killed, stalled, or lied to by its clock.

use std::time::Duration;
use std::{fs, thread};

use rustix::process::Signal;

use super::serving::*;
use crate::support::{soak, wait_until};

/// Sends until the server dies. Returns the texts that it acknowledged, and the one request that it didn't answer.
fn send_until_killed(mut connection: Connection, prefix: &str) -> (Vec<String>, (String, Vec<u8>)) {
    let mut acknowledged = Vec::new();
    loop {
        let text = format!("{prefix}-{}", acknowledged.len());
        let request = build_delivery("load", &text);
        match connection.send_request(&request) {
            Ok(answer) => assert_eq!(answer.status, 202, "{answer:?}"),
            Err(_) => return (acknowledged, (text, request)),
        }
        acknowledged.push(text);
    }
}

#[test]
fn kill_9_under_load_loses_and_repeats_nothing() {
    let env = create_environment(&build_webhook_table("load", UNLIMITED));
    let mut serving = ServeProcess::start(&env);
    let (mut last_id, mut total) = (0, 0);
    for round in soak::list_rounds(8) {
        let mut expected = vec![format!("{round}-first")];
        serving.deliver_webhook("load", &expected[0]);
        let senders: Vec<_> = (0..8)
            .map(|sender| {
                let connection = serving.connect();
                thread::spawn(move || send_until_killed(connection, &format!("{round}-{sender}")))
            })
            .collect();
        thread::sleep(Duration::from_millis(100).mul_f64(soak::get_random_fraction(round)));
        serving.send_signal(Signal::KILL);
        serving.child.wait().unwrap();
        let sent: Vec<_> = senders.into_iter().map(|sender| sender.join().unwrap()).collect();

        serving = ServeProcess::start(&env);
        for (acknowledged, (text, unanswered)) in sent {
            assert!(matches!(serving.request_status(&unanswered), 202 | 409), "round {round}");
            total += acknowledged.len();
            expected.extend(acknowledged.into_iter().chain([text]));
        }
        let stored = env
            .run_muse(["observations", "--json", "--after", &last_id.to_string()])
            .assert_success()
            .parse_json_lines();
        last_id = stored.last().unwrap()["id"].as_i64().unwrap();
        let mut texts: Vec<_> = stored.iter().map(|stored| stored["text"].as_str().unwrap()).collect();
        texts.sort();
        expected.sort();
        assert_eq!(texts, expected, "round {round}");
    }
    assert!(total > 0, "no kill met any load");
    let database = rusqlite::Connection::open(env.get_state_directory().join("state.db")).unwrap();
    assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
}

/// Limit: open connections of senders
#[test]
fn stalling_senders_are_dropped_and_keep_nobody_out() {
    let env = create_environment(&build_webhook_table("deploys", UNLIMITED));
    let serving = ServeProcess::start(&env);
    let request = build_delivery("deploys", "never finished");
    let mut patient = serving.connect();
    patient.send_bytes(&request[..10]).unwrap();
    let mut crowd: Vec<_> = (0..540).map(|_| serving.connect_from([127, 0, 0, 2])).collect();
    assert_eq!(
        serving.connect_from([127, 0, 0, 3]).send_request(&build_delivery("deploys", "newcomer")).unwrap().status,
        202
    );
    assert!(crowd[0].is_closed());
    let other = build_delivery("deploys", "patient");
    assert_eq!(patient.send_request(&other[10..]).unwrap().status, 202, "it was the crowd that had to make room");

    let (mut in_head, mut in_body) = (serving.connect(), serving.connect());
    in_head.send_bytes(&request[..30]).unwrap();
    in_body.send_bytes(&request[..request.len() - 1]).unwrap();
    serving.connect().send_bytes(&request[..request.len() - 1]).unwrap();
    assert_eq!(in_body.read_response().unwrap().status, 408);
    assert!(in_head.is_closed() && crowd.iter_mut().all(Connection::is_closed));
    assert_eq!(list_observations(&env).len(), 2);
}

#[test]
fn a_fault_in_the_state_is_never_a_202() {
    let env = create_environment(&build_webhook_table("deploys", ""));
    let (serving, state) = (ServeProcess::start(&env), env.get_state_directory());
    let request = build_delivery("deploys", "sent again");
    let database = rusqlite::Connection::open(state.join("state.db")).unwrap();
    let full = "CREATE TRIGGER full BEFORE INSERT ON observations BEGIN SELECT raise(FAIL, 'disk is full'); END";
    database.execute_batch(full).unwrap();
    assert_eq!(serving.request_status(&request), 503);
    wait_until("the operator to be told", || serving.read_log().contains("disk is full").then_some(()));
    database.execute_batch("DROP TRIGGER full").unwrap();

    let vault = fs::read(state.join("vault.age")).unwrap();
    fs::write(state.join("vault.age"), &vault[..vault.len() - 9]).unwrap();
    let refused = serving.connect().send_request(&request).unwrap();
    assert!(refused.status == 503 && !refused.body.contains("vault"), "{refused:?}");
    assert_eq!(serving.get("/healthz").status, 503);
    fs::write(state.join("vault.age"), vault).unwrap();
    assert_eq!(serving.request_status(&request), 202);
}
