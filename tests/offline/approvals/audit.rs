//! What is recorded, and reading it back.

use std::fs::{self};
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::fixture::{Fixture, HELLO, build_curl_command};
use crate::support::fixtures::approvals::audit::*;
use crate::support::{CommandOutput, MockResponse, MockServer, TestEnvironment};

#[test]
fn a_request_is_shown_with_its_outcome_and_without_its_query_or_body() {
    let fixture = Fixture::new("write = 'allow'");
    let reply = fixture.post("/echo?private=query", r#""private body""#).assert_success().stdout;
    fixture.get("/missing").assert_exit_code(1);
    let records = fixture.list_json(&["audit", "--event", "request"]);
    let expected = json!({
        "connector": "api", "method": "POST", "host": "api.example.com", "path": "/v1/echo", "operation": "POST /echo",
        "class": "write", "verdict": "allow", "status": 200, "bytes": reply.len(), "scrubbed": 1,
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&records[0][name], value, "{name}");
    }
    assert!(["time", "session", "reason"].iter().all(|name| records[0][name].is_string()));
    assert!(records[0]["elapsed_us"].as_u64().unwrap() > 0);
    fixture
        .run_muse(["audit"])
        .assert_success()
        .assert_stdout_contains("POST api.example.com/v1/echo -> 200")
        .assert_stdout_contains("1 scrubbed")
        .assert_stdout_contains("-> 404");
    assert!(!fixture.read_log_text().contains("private"));
}

#[test]
fn a_request_is_in_the_log_when_the_service_gets_it() {
    let log_file = Arc::new(OnceLock::new());
    let shared = log_file.clone();
    let server = MockServer::start_plain(move |_| MockResponse::from_body(fs::read(shared.get().unwrap()).unwrap()));
    let url = format!("http://{}", server.address);
    let env = TestEnvironment::with_config(&format!(
        "[connectors.api]\nkind = 'http'\nbase_url = '{url}'\ncredential = 'env:API_TOKEN'"
    ));
    log_file
        .set(fs::read_dir(env.get_state_directory().join("audit")).unwrap().next().unwrap().unwrap().path())
        .unwrap();
    env.run_muse(["run", "api", "GET", "/this-one"]).assert_success().assert_stdout_contains(r#""path":"/this-one""#);
}

/// Requests the paths with these numbers, many at once on one connection, and prints each status.
fn burst(paths: RangeInclusive<u32>, arguments: &str) -> String {
    let flags = format!("--no-globoff --no-progress-meter --parallel -o /dev/null -w '%{{http_code}} ' {arguments}");
    build_curl_command(&format!("/[{}-{}]", paths.start(), paths.end()), &flags)
}

#[test]
fn requests_that_arrive_together_are_each_in_the_log_first_and_get_their_own_outcome() {
    let log_file = Arc::new(OnceLock::new());
    let shared = log_file.clone();
    let server = MockServer::start_tls(move |request| {
        let is_logged =
            fs::read_to_string(shared.get().unwrap()).unwrap().contains(&format!("{:?}", request.get_path()));
        let length = request.get_path().trim_start_matches("/v1/").parse().unwrap();
        MockResponse::from_body(vec![b'.'; length]).with_status(if is_logged { 200 } else { 500 })
    });
    let api = "kind = 'http'\nbase_url = 'https://api.example.com/v1'\ncredential = 'env:API_TOKEN'\nenv = ['API_KEY']";
    let network = server.build_network_table(&["api.example.com"]);
    let env = TestEnvironment::with_config(&format!("{network}[connectors.api]\n{api}\nwrite = 'allow'"));
    log_file
        .set(fs::read_dir(env.get_state_directory().join("audit")).unwrap().next().unwrap().unwrap().path())
        .unwrap();
    env.run_agent_script(&format!("{} && {}", burst(1..=100, ""), burst(101..=200, "-d x"))).assert_success();

    let records = env.run_muse(["audit", "--json", "--event", "request"]).parse_json_lines();
    assert_eq!(records.len(), 200);
    for record in records {
        assert_eq!((&record["path"], &record["status"]), (&json!(format!("/v1/{}", record["bytes"])), &json!(200)));
    }
    env.run_muse(["audit", "verify"]).assert_success();
}

#[test]
fn applies_enrolments_grants_and_approvals_are_recorded() {
    let fixture = Fixture::new("[connectors.notion]");
    fixture.run_muse_with_input(["secret", "set", "notion", "--no-verify"], "notion-0123456789abcdef").assert_success();
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    let id = fixture.wait_for_approval_id();
    for args in [&["deny", &id][..], &["approve", &id], &["grant", "api", "write"], &["revoke", "api"]] {
        fixture.run_muse(args).assert_success();
    }
    fixture.post_slack_message(HELLO).assert_success();
    let records = fixture.list_json(&["audit"]);
    let events = get_column(&records, "event");
    assert!(events.contains(&"apply".into()));
    assert_eq!(events[events.len() - 7..], ["enrol", "request", "deny", "approve", "grant", "revoke", "request"]);
    assert_eq!(records.last().unwrap()["reason"], format!("approval {id}"));
    assert!(!fixture.read_log_text().contains("hello"));
}

#[test]
fn the_table_holds_the_last_twenty_and_json_holds_all_across_files() {
    let fixture = Fixture::new("[retention]\naudit_max_mib = 1");
    let mut session = fixture.start_session();
    session.run(&build_curl_command("/items/[1-150]", "--no-globoff"));
    session.end_session();
    assert!(fixture.list_log_files().len() > 3);
    let all = fixture.list_json(&["audit", "--event", "request"]);
    assert_eq!(get_column(&all, "path"), (1..=150).map(|n| format!("/v1/items/{n}")).collect::<Vec<_>>());
    assert!(all.iter().all(|record| record["status"] == 200));
    assert_eq!(fixture.list_json(&["audit", "--event", "request", "-n", "99"]), all[51..]);
    assert_eq!(
        fixture.run_muse(["audit"]).assert_success().assert_stdout_contains("/items/150 ").stdout.lines().count(),
        20
    );
    fixture.run_muse(["audit", "verify"]).assert_success();
}

#[test]
fn every_line_is_json_and_many_processes_share_a_file() {
    let fixture = Fixture::new("");
    let processes: Vec<_> = (0..16).map(|_| fixture.start(&["run", "api", "GET", "/\"é\""])).collect();
    processes.into_iter().for_each(|process| drop(process.wait_for_output().assert_success()));
    assert_eq!(fixture.list_log_files().len(), 1);
    let records: Vec<Value> = fixture.read_log_text().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(get_column(&records, "event").iter().filter(|event| *event == "request").count(), 16);
    assert!(records.iter().all(|record| record["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok()));
}

#[test]
fn an_unwritable_log_stops_requests_and_grants_but_no_revocation() {
    let fixture = Fixture::new("write = 'allow'");
    fixture.run_muse(["grant", "slack", "write"]).assert_success();
    let mut session = fixture.start_session();
    assert_eq!(session.request_with_curl("/items", ""), "200");
    // Permissions would not stop root.
    let folder = fixture.get_state_directory().join("audit");
    fs::remove_dir_all(&folder).unwrap();
    fs::write(&folder, "").unwrap();

    assert_eq!([session.request_with_curl("/items", ""), session.request_with_curl("/items", "-d 1")], ["503", "503"]);
    assert_eq!(session.run(&burst(1..=50, "")).trim(), ["503"; 50].join(" "));
    fixture.get("/items").assert_exit_code(1).assert_stderr_contains("audit log");
    fixture.run_muse(["grant", "api", "write"]).assert_exit_code(1).assert_stderr_contains("audit log");
    fixture.run_muse(["revoke", "slack"]).assert_exit_code(1).assert_stderr_contains("done, but not recorded");
    assert!(fixture.count_requests() == 1 && fixture.list_json(&["grants"]).is_empty());

    fs::remove_file(&folder).unwrap();
    assert_eq!(session.request_with_curl("/again", ""), "200");
    fixture.run_muse(["audit"]).assert_success().assert_stdout_contains("/again").assert_output_excludes("/v1/50");
}

#[test]
fn a_full_disk_stops_requests_and_leaves_the_log_whole() {
    let fixture = Fixture::new("");
    for room in [0, 100, 300] {
        let limit = fs::metadata(&fixture.list_log_files()[0]).unwrap().len() + room;
        let mut limited = fixture.build_command("sh");
        limited.args(["-c", &format!("trap '' XFSZ; exec prlimit --fsize={limit} muse run api GET /items")]);
        CommandOutput::from_command(limited, "").assert_exit_code(1).assert_stderr_contains("audit log");
    }
    assert_eq!(fixture.count_requests(), 0);
    fixture.get("/items").assert_success();
    fixture.run_muse(["audit", "verify"]).assert_success();
    assert!(fixture.read_log_text().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
}
