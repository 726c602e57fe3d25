//! What `muse audit verify` finds.

use std::fs;

use serde_json::Value;

use super::fixture::Fixture;

#[track_caller]
fn problems(fixture: &Fixture) -> Vec<String> {
    let output = fixture.run_muse(["audit", "verify", "--json"]);
    let report = output.parse_json();
    let kinds = report["problems"].as_array().unwrap().iter().map(|problem| problem["kind"].as_str().unwrap().into());
    let kinds: Vec<String> = kinds.collect();
    assert_eq!(report["intact"], kinds.is_empty());
    output.assert_exit_code(i32::from(!kinds.is_empty()));
    kinds
}

/// A log of several closed chains, and what `verify` finds once its lines are changed.
struct Sample {
    fixture: Fixture,
    lines: Vec<String>,
}

impl Sample {
    fn new() -> Self {
        let fixture = Fixture::new("");
        for path in ["/a", "/b", "/c"] {
            fixture.get(path).assert_success();
        }
        assert_eq!(problems(&fixture), [""; 0]);
        Self { lines: fixture.read_log_text().lines().map(|line| format!("{line}\n")).collect(), fixture }
    }

    #[track_caller]
    fn after(&self, change: impl FnOnce(&mut Vec<String>)) -> Vec<String> {
        let mut lines = self.lines.clone();
        change(&mut lines);
        fs::write(&self.fixture.list_log_files()[0], lines.concat()).unwrap();
        problems(&self.fixture)
    }
}

#[test]
fn any_record_that_is_edited_removed_repeated_or_moved() {
    let sample = Sample::new();
    for at in 0..sample.lines.len() {
        assert_eq!(sample.after(|lines| lines[at] = lines[at].replacen(":\"2", ":\"1", 1)), ["edited"], "line {at}");
        assert!(sample.after(|lines| drop(lines.remove(at))).contains(&"removed".into()), "line {at}");
        assert_eq!(sample.after(|lines| lines.insert(at, lines[at].clone())), ["repeated"], "line {at}");
        if at > 0 {
            assert!(sample.after(|lines| lines.swap(at - 1, at)).contains(&"reordered".into()), "line {at}");
        }
    }
    assert_eq!(sample.after(|lines| lines.insert(2, "words\n".into())), ["edited"]);
    assert_eq!(sample.after(|lines| lines[2].insert_str(0, r#"{"time":"forged"}"#)), ["edited"]);
}

#[test]
fn any_whole_chain_that_is_removed() {
    let sample = Sample::new();
    for line in sample.lines.iter().filter(|line| line.contains(r#""event":"open""#)) {
        let own = format!(r#","chain":{},"seq":"#, serde_json::from_str::<Value>(line).unwrap()["chain"]);
        let is_own = |line: &String| line[line.rfind(r#","chain":"#).unwrap()..].starts_with(&own);
        assert_eq!(sample.after(|lines| lines.retain(|line| !is_own(line))), ["removed"]);
    }
}

#[test]
fn a_cut_end_a_removed_head_and_a_removed_folder_stay_in_sight_as_the_log_grows() {
    for damage in ["sed -i '$d' audit/*", "rm audit.head", "sed -i s/seq..[0-9]/seq\\\":0/ audit.head", "rm -r audit"] {
        let fixture = Fixture::new("");
        fixture.get("/a").assert_success();
        assert!(
            fixture
                .build_command("sh")
                .args(["-c", damage])
                .current_dir(fixture.get_state_directory())
                .status()
                .unwrap()
                .success()
        );
        assert!(!problems(&fixture).is_empty(), "{damage}");
        fixture.get("/b").assert_success();
        assert!(!problems(&fixture).is_empty(), "{damage}");
    }
}

#[test]
fn a_killed_process_is_told_from_a_running_one_and_from_a_closed_log() {
    let fixture = Fixture::new("");
    let chains = || {
        let report = fixture.run_muse(["audit", "verify", "--json"]).assert_success().parse_json();
        ["running", "killed"].map(|state| report[state].as_u64().unwrap())
    };
    let (mut closed, mut killed) = (fixture.start_session(), fixture.start_session());
    assert_eq!([closed.request_with_curl("/a", ""), killed.request_with_curl("/b", "")], ["200", "200"]);
    assert_eq!(chains(), [2, 0]);
    closed.end_session();
    assert_eq!(chains(), [1, 0]);
    drop(killed);
    assert_eq!(chains(), [0, 1]);
    fixture.run_muse(["audit", "verify"]).assert_success().assert_stdout_contains("without a closing record");
}

#[test]
fn a_write_that_a_crash_cut_short_is_no_alarm_and_hides_no_later_record() {
    let sample = Sample::new();
    assert_eq!(sample.after(|lines| lines.push(lines[1][..70].to_owned())), [""; 0]);
    sample.fixture.get("/later").assert_success();
    sample.fixture.run_muse(["audit", "verify"]).assert_success().assert_stdout_contains("cut short");
    sample.fixture.run_muse(["audit"]).assert_success().assert_stdout_contains("/later");
}

#[test]
fn a_file_that_is_deleted_moved_or_replaced_under_a_session_swallows_no_record() {
    for (damage, intact) in
        [("rm *", false), ("mv * ../moved", false), ("sed -i '' *", true), ("truncate -s0 *", false)]
    {
        let fixture = Fixture::new("");
        let mut session = fixture.start_session();
        assert_eq!(session.request_with_curl("/before", ""), "200");
        let folder = fixture.get_state_directory().join("audit");
        crate::support::wait_until("the outcome", || fixture.read_log_text().contains("outcome").then_some(()));
        assert!(fixture.build_command("sh").args(["-c", damage]).current_dir(folder).status().unwrap().success());
        assert_eq!(session.request_with_curl("/after", ""), "200");
        fixture.run_muse(["audit"]).assert_success().assert_stdout_contains("/after");
        assert_eq!(problems(&fixture).is_empty(), intact, "{damage}");
    }
}
