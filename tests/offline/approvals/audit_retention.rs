//! What a flood of requests can and can't do to the audit log.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::fixture::{Fixture, Session, build_curl_command};
use crate::support::Transcript;
use crate::support::wait_until;

const MIN_CAP: &str = "write = 'allow'\ndeny = ['GET /denied/**']\n[retention]\naudit_max_mib = 1";

/// Sends `count` requests with distinct 1 KB paths below `prefix`, and returns their statuses.
fn send_flood(session: &mut Session, prefix: &str, count: usize, arguments: &str) -> Vec<String> {
    let path = format!("{prefix}/[1-{count}]/{}", "x".repeat(1000));
    session
        .request_with_curl(&path, &format!("--no-globoff {arguments}"))
        .as_bytes()
        .chunks(3)
        .map(decode_status)
        .collect()
}

fn decode_status(digits: &[u8]) -> String {
    String::from_utf8(digits.to_vec()).unwrap()
}

fn count_status(statuses: &[String], expected: &str) -> usize {
    statuses.iter().filter(|status| *status == expected).count()
}

fn sum_counts(records: &[Value]) -> u64 {
    records.iter().map(|record| record["count"].as_u64().unwrap()).sum()
}

/// Moves the modification time of each audit file into the past.
fn age_files(fixture: &Fixture, days: u64) {
    for path in fixture.list_log_files() {
        let file = File::options().append(true).open(path).unwrap();
        let modified: SystemTime = file.metadata().unwrap().modified().unwrap();
        file.set_modified(modified - Duration::from_secs(days * 86_400)).unwrap();
    }
}

fn list_compacted_files(fixture: &Fixture) -> Vec<PathBuf> {
    fixture.list_log_files().into_iter().filter(|path| path.extension().unwrap() == "compacted").collect()
}

/// Returns a log that has one write and one read, and was then filled by allowed requests.
fn create_full_log(curl_arguments: &str) -> Fixture {
    let fixture = Fixture::new(MIN_CAP);
    fixture.post("/first-write", "1").assert_success();
    fixture.get("/first-read").assert_success();
    let mut session = fixture.start_session();
    let statuses = send_flood(&mut session, "/flood", 500, curl_arguments);
    let sent_count = count_status(&statuses, "200");
    assert!(sent_count > 300 && statuses[499] == "503", "{statuses:?}");
    assert_eq!((count_status(&statuses, "503"), fixture.count_requests()), (500 - sent_count, sent_count + 2));
    session.end_session();
    fixture
}

#[track_caller]
fn assert_write_is_retained(fixture: &Fixture) {
    fixture
        .run_muse(["audit", "--all"])
        .assert_success()
        .assert_stdout_contains("/first-write -> 200")
        .assert_stdout_contains("apply");
    fixture.run_muse(["audit", "verify"]).assert_success();
    assert!(fixture.read_log_text().len() <= 1 << 20, "{}", fixture.read_log_text().len());
}

/// Limit: denials and asks recorded in full
#[test]
fn denials_with_distinct_paths_and_hosts_are_counted_exactly_and_evict_nothing() {
    let fixture = Fixture::new(MIN_CAP);
    fixture.post("/first-write", "1").assert_success();
    let mut follower = fixture.start(&["audit", "--follow"]);
    let mut transcript = Transcript::from_reader(follower.get_child().stdout.take().unwrap());
    let mut session = fixture.start_session();
    assert_eq!(count_status(&send_flood(&mut session, "/denied", 1500, ""), "403"), 1500);
    let count_denials =
        |connector| sum_counts(&fixture.list_json(&["audit", "--verdict", "deny", "--connector", connector]));
    wait_until("the counters of a running session", || (count_denials("api") == 1500).then_some(()));
    transcript.wait_for_text("more since");
    transcript.wait_for_text("GET api.example.com/*");

    // The proxy denies these names without resolving them.
    session.run("curl -s --noproxy '' 'http://host[1-300].invalid/' >/dev/null");
    session.end_session();
    assert_eq!(count_denials("egress"), 300);
    let records = fixture.list_json(&["audit", "--verdict", "deny"]);
    assert!(records[0]["path"].as_str().unwrap().starts_with("/v1/denied/1/"));
    assert!(records.iter().all(|record| record["count"] == 1 || record["path"].is_null() || record["host"].is_null()));
    assert!(fixture.read_log_text().len() < 250_000, "{}", fixture.read_log_text().len());
    assert_write_is_retained(&fixture);
}

#[test]
fn repeated_asks_are_counted_with_their_fields() {
    let fixture = Fixture::new("");
    let mut session = fixture.start_session();
    session.run(&build_curl_command("/items#[1-300]", "--no-globoff -d 1"));
    session.end_session();
    let records = fixture.list_json(&["audit", "--verdict", "ask"]);
    assert!(records.len() < 220 && records.iter().all(|record| record["path"] == "/v1/items"), "{}", records.len());
    assert_eq!(sum_counts(&records), 300);
}

/// Limit: age and size
#[test]
fn allowed_reads_fill_the_log_without_evicting_and_commands_still_work() {
    let fixture = create_full_log("");
    fixture
        .get("/rejected")
        .assert_exit_code(1)
        .assert_stderr_contains("audit log is full")
        .assert_stderr_contains("audit_max_mib")
        .assert_stderr_contains("muse audit prune");
    let mut session = fixture.start_session();
    assert_eq!(
        [session.request_with_curl("/rejected", ""), session.request_with_curl("/denied/1", "")],
        ["503", "503"]
    );
    fixture.run_muse(["grant", "slack", "write"]).assert_success();
    fixture.run_muse(["revoke", "slack"]).assert_success();
    assert_write_is_retained(&fixture);
    fixture
        .run_muse(["audit", "--all"])
        .assert_success()
        .assert_stdout_contains("/first-read")
        .assert_stdout_contains("revoke")
        .assert_output_excludes("/rejected");
    assert!(fixture.list_json(&["audit", "--verdict", "allow"]).iter().all(|record| record["status"] == 200));

    fixture.apply_config(&fixture.build_config(&MIN_CAP.replace("mib = 1", "mib = 2")));
    assert_eq!(session.request_with_curl("/accepted", ""), "200");
    fixture.run_muse(["audit", "verify"]).assert_success();
}

#[test]
fn old_reads_are_compacted_so_that_a_busy_installation_keeps_working() {
    let fixture = create_full_log("");
    age_files(&fixture, 6);
    fixture.get("/rejected").assert_exit_code(1).assert_stderr_contains("audit log is full");
    let mut follower = fixture.start(&["audit", "--follow", "--all"]);
    let mut transcript = Transcript::from_reader(follower.get_child().stdout.take().unwrap());
    transcript.wait_for_text("/flood/300/");

    let mut session = fixture.start_session();
    for _ in 0..3 {
        age_files(&fixture, 8);
        assert_eq!(count_status(&send_flood(&mut session, "/later", 250, ""), "200"), 250);
        assert_write_is_retained(&fixture);
    }
    fixture
        .run_muse(["audit", "--all"])
        .assert_success()
        .assert_stdout_contains("compacted")
        .assert_output_excludes("/first-read");
    fixture.get("/last").assert_success();
    transcript.wait_for_text("/last");
    assert_eq!(transcript.get_text().matches("/first-write").count(), 1);

    age_files(&fixture, 70);
    send_flood(&mut session, "/later", 20, "");
    fixture.run_muse(["audit", "--all"]).assert_success().assert_output_excludes("/first-write");
    fixture.run_muse(["audit", "verify"]).assert_success();
}

#[test]
fn writes_are_removed_only_by_the_age_limit() {
    let fixture = create_full_log("-d 1");
    age_files(&fixture, 89);
    fixture.post("/rejected", "1").assert_exit_code(1).assert_stderr_contains("audit log is full");
    assert_write_is_retained(&fixture);
    let writes = fixture.list_json(&["audit", "--verdict", "allow"]);
    assert_eq!(writes.iter().filter(|record| record["status"] == 200).count(), fixture.count_requests() - 1);
    age_files(&fixture, 2);
    fixture.post("/accepted", "1").assert_success();
    fixture.run_muse(["audit", "verify"]).assert_success();
}

#[test]
fn prune_deletes_the_files_before_a_time_and_is_recorded() {
    let fixture = create_full_log("");
    age_files(&fixture, 2);
    fixture.run_agent_script("muse audit prune --before 0s --yes").assert_stderr_contains("session");
    fixture.run_muse(["audit", "prune", "--before", "1d"]).assert_exit_code(2).assert_stderr_contains("--yes");
    fixture
        .run_muse(["audit", "prune", "--before", "3d", "--yes"])
        .assert_success()
        .assert_stderr_contains("deleted: 0.");
    assert_write_is_retained(&fixture);
    fixture.run_muse(["audit", "prune", "--before", "1d", "--yes"]).assert_success();
    fixture.get("/accepted").assert_success();
    fixture
        .run_muse(["audit", "--all"])
        .assert_success()
        .assert_stdout_contains("prune")
        .assert_output_excludes("/first-write");
    fixture.run_muse(["audit", "verify"]).assert_success();
}

#[test]
fn verify_detects_changes_to_a_compacted_file() {
    let fixture = create_full_log("");
    age_files(&fixture, 8);
    fixture.get("/accepted").assert_success();
    let path = &list_compacted_files(&fixture)[0];
    let original = fs::read_to_string(path).unwrap();
    for line in original.split_inclusive('\n') {
        for replacement in [String::new(), line.repeat(2), line.replacen(":\"2", ":\"1", 1)] {
            fs::write(path, original.replace(line, &replacement)).unwrap();
            fixture.run_muse(["audit", "verify"]).assert_exit_code(1);
        }
    }
    fs::remove_file(path).unwrap();
    fixture.run_muse(["audit", "verify"]).assert_exit_code(1).assert_stdout_contains("not by retention");
    fs::write(path, original).unwrap();
    assert_write_is_retained(&fixture);
}

#[test]
fn compaction_does_not_conceal_a_removed_record_or_chain() {
    for removes_chain in [false, true] {
        let fixture = create_full_log("");
        let write = &fixture.list_json(&["audit", "--event", "request"])[0];
        let needle =
            if removes_chain { format!("\"chain\":{},\"seq\"", write["chain"]) } else { "/first-write".into() };
        let path = &fixture.list_log_files()[0];
        let text = fs::read_to_string(path).unwrap();
        // The `after` field of the next chain also names the removed one.
        let is_retained = |line: &&str| !line.rsplit('}').nth(1).unwrap().contains(&needle);
        fs::write(path, text.split_inclusive('\n').filter(is_retained).collect::<String>()).unwrap();
        age_files(&fixture, 8);
        fixture.get("/accepted").assert_success();
        fixture.run_muse(["audit", "verify"]).assert_exit_code(1).assert_stdout_contains(".compacted:");
    }
}
