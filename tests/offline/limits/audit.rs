//! The audit log, when it is damaged or can't be written.

use std::fs::{self, File};
use std::io::Write;
use std::sync::{Arc, Barrier};

use super::*;
use crate::support::fixtures::approvals::fixture::Fixture;

/// Limit: problems that `verify` lists
#[test]
fn a_log_full_of_rubbish_makes_a_short_report() {
    let fixture = Fixture::new("");
    let mut log = File::options().append(true).open(&fixture.list_log_files()[0]).unwrap();
    log.write_all("rubbish\n".repeat(300_000).as_bytes()).unwrap();
    let report = fixture.run_muse(["audit", "verify", "--json"]).assert_exit_code(1).parse_json();
    assert_eq!((report["problems"].as_array().unwrap().len(), &report["problem_count"]), (1000, &json!(300_000)));
}

/// Limit: a line of the log
#[test]
fn an_endless_line_in_the_log_is_reported_and_hides_no_record() {
    let fixture = Fixture::new("");
    fixture.get("/before").assert_success();
    let mut log = File::options().append(true).open(&fixture.list_log_files()[0]).unwrap();
    log.set_len(512 << 20).unwrap();
    log.write_all(b"\n").unwrap();
    fixture.get("/after").assert_success();
    fixture.run_muse(["audit", "verify"]).assert_exit_code(1).assert_stdout_contains("edited");
    for flags in [&["audit"][..], &["audit", "--json"]] {
        fixture.run_muse(flags).assert_success().assert_stdout_contains("/before").assert_stdout_contains("/after");
    }
}

/// Limit: a field of a record
#[test]
fn an_agent_s_words_are_cut_in_the_log() {
    let fixture = Fixture::new("graphql = '/graphql'");
    let (agent, long) = (Agent::start(&fixture), "a".repeat(400_000));
    let query = json!({ "query": format!("mutation {{ {long} }}") }).to_string();
    agent.send_request("POST https://api.example.com/v1/graphql", JSON, query).assert_matches(403, "approval_needed");
    let asked = json!({ "name": long, "expr": long }).to_string();
    assert_eq!(agent.send_request("POST /metrics", "", asked).status, 400);
    assert!(
        fixture
            .run_muse(["audit", "--json"])
            .assert_success()
            .assert_stdout_contains("graphql:aaa")
            .assert_stdout_contains("read_metrics")
            .stdout
            .len()
            < 25_000
    );
}

/// Limit: a field of a record
#[test]
fn a_field_is_truncated_by_its_escaped_size_and_keeps_its_length_and_digest() {
    let fixture = Fixture::new("deny = ['GET /**']");
    let (agent, path) = (Agent::start(&fixture), format!("/v1/{}", "a".repeat(30_000)));
    agent.get(&format!("https://api.example.com{path}")).assert_matches(403, "denied");
    assert_eq!(agent.send_request(&format!("{} https://api.example.com/v1/x", "A".repeat(5000)), "", "").status, 403);
    let control_characters = "\u{1}".repeat(400);
    let input = json!({ "name": control_characters, "expr": control_characters });
    assert_eq!(agent.send_request("POST /metrics", "", input.to_string()).status, 400);

    let records = fixture.list_json(&["audit"]);
    let digest = hex::encode(ring::digest::digest(&ring::digest::SHA256, path.as_bytes()));
    let truncated_path = records[1]["path"].as_str().unwrap();
    assert!(truncated_path.ends_with(&format!("aaa…[30004 bytes, sha256:{}]", &digest[..16])), "{truncated_path:.50}");
    assert_eq!((records.len(), truncated_path.len()), (4, 2048));
    for (name, value) in records.iter().flat_map(|record| record.as_object().unwrap()) {
        assert!(value.to_string().len() <= 2050, "{name}");
    }
}

#[test]
fn refused_session_operations_are_counted_exactly() {
    let fixture = Fixture::new("");
    let agent = Agent::start(&fixture);
    let mut connection = agent.connect();
    for index in 0..600 {
        let input = json!({ "name": format!("unknown-{index}"), "expr": format!("up{index}") });
        assert_eq!(
            connection.send_request(&agent.build_request("POST /metrics", "", input.to_string())).unwrap().status,
            400
        );
    }
    agent.end_session();
    let records = fixture.list_json(&["audit", "--event", "read_metrics"]);
    assert!(records.len() < 400, "{}", records.len());
    assert_eq!(records.iter().map(|record| record["count"].as_u64().unwrap()).sum::<u64>(), 600);
    fixture.run_muse(["audit"]).assert_success().assert_stdout_contains("refused: *");
}

#[test]
fn duplicate_session_events_are_counted_with_their_detail() {
    let fixture = Fixture::new("");
    let agent = Agent::start(&fixture);
    let mut connection = agent.connect();
    let request = agent.build_request("POST /ack", "", json!({ "consumer": "reader", "id": 7 }).to_string());
    (0..600).for_each(|_| drop(connection.send_request(&request).unwrap()));
    agent.end_session();
    let mut records = fixture.list_json(&["audit", "--event", "ack"]);
    records.retain(|record| record["detail"] == "reader up to 7");
    assert!(records.len() < 250, "{}", records.len());
    assert_eq!(records.iter().map(|record| record["count"].as_u64().unwrap()).sum::<u64>(), 600);
}

/// Limit: outcomes waiting to be written
#[test]
fn outcomes_do_not_pile_up_while_the_log_is_unwritable() {
    const CLIENTS: usize = 600;
    let gate = Arc::new(Barrier::new(CLIENTS + 1));
    let held = gate.clone();
    // Each request is left unanswered, once all have arrived and the log has gone.
    let address = start_raw_server(move |_, _socket| {
        held.wait();
        held.wait();
        Ok(())
    });
    let env = TestEnvironment::with_config(&build_http_connector(&format!("http://{address}"), ""));
    let agent = Agent::start(&env);
    let held = agent.build_request(&format!("GET http://{address}/held"), "", "");
    let mut clients: Vec<_> = (0..CLIENTS).map(|_| agent.connect()).collect();
    clients.iter_mut().for_each(|client| client.send_bytes(&held).unwrap());
    gate.wait();
    let folder = env.get_state_directory().join("audit");
    fs::remove_dir_all(&folder).unwrap();
    fs::write(&folder, "").unwrap();
    gate.wait();
    clients.into_iter().for_each(|mut client| client.read_response().unwrap().assert_matches(502, ""));
    fs::remove_file(&folder).unwrap();
    agent.end_session();
    let outcomes = crate::support::read_files_recursively(&folder).matches("\"outcome\"").count();
    assert!((100..CLIENTS).contains(&outcomes), "{outcomes}");
}
