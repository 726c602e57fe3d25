//! `muse allow` and `muse approve --always`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::fixture::{Fixture, HELLO, build_curl_command};
use crate::support::{TOKEN, TestEnvironment};

/// UTF-8, UTF-8 with a BOM and CRLF, and UTF-16.
pub const ENCODERS: [fn(&str) -> Vec<u8>; 3] = [
    |text| text.into(),
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
];

pub fn read_config(env: &TestEnvironment) -> String {
    fs::read_to_string(env.project.join("muse.toml")).unwrap()
}

#[test]
fn allow_applies_its_own_entries_and_no_other_edit() {
    let fixture = Fixture::new("");
    let pending = fixture.build_config("write = 'allow'  # by the agent\n[egress]\nread = ['pending.example.com']");
    fixture.write_file("muse.toml", &pending);
    fixture.run_muse(["allow", "https://other.example.com/"]).assert_stderr_contains("other edits were not applied");
    assert_eq!(read_config(&fixture), pending.replace(".com']", ".com', \"other.example.com\"]"));
    for (host, expected) in [("other", "allow"), ("pending", "deny")] {
        assert_eq!(
            fixture.list_json(&["explain", "GET", &format!("https://{host}.example.com/")])[0]["verdict"],
            expected
        );
    }
    fixture.post("/items", "1").assert_exit_code(4).assert_stderr_contains("differs from the applied config");
    assert_eq!(
        fixture.list_json(&["audit", "--event", "apply"])[1]["detail"],
        r#"+ egress.read = "other.example.com""#
    );
}

#[test]
fn allow_keeps_the_encoding_line_endings_comments_and_mode() {
    let (before, after) = (
        "# é\n[egress]\nread = [\n  'a.test',  # why\n]",
        "# é\n[egress]\nread = [\n  'a.test',  # why\n  \"b.test\",\n]\n",
    );
    for encode_text in ENCODERS {
        let env = TestEnvironment::new();
        let path = env.write_file("muse.toml", encode_text(before));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o664)).unwrap();
        env.run_muse(["apply", "--yes"]).assert_success();
        env.run_muse(["allow", "b.test", "a.test"]).assert_success();
        env.run_muse(["allow", "b.test"]).assert_stderr_contains("allowed already");
        assert_eq!(fs::read(&path).unwrap(), encode_text(after));
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o664);
        env.run_muse(["status"]).assert_success().assert_output_excludes("differs");
    }
}

#[test]
fn a_bad_entry_changes_nothing_and_shows_no_credential() {
    let fixture = Fixture::new("");
    let (before, with_token) = (read_config(&fixture), format!("a.test/{TOKEN}"));
    for (arguments, expected) in [
        (&["good.test", "https://user:hunter2@a.test/"][..], "user name or password"),
        (&[&with_token], "stored credential"),
        (&["FETCH a.test"], "FETCH"),
        (&["--tunnel", "slack.com:443"], "go through the connector slack"),
        (&["--connector", "slak", "chat.postMessage"], "did you mean `slack`"),
        (&["--connector", "api", "POST /items/:id"], "write `*`"),
    ] {
        let output = fixture.run_muse(["allow"].iter().chain(arguments)).assert_exit_code(2);
        output.assert_stderr_contains(expected).assert_output_excludes("hunter2").assert_output_excludes(TOKEN);
    }
    fixture.run_agent_script("muse allow a.test").assert_exit_code(3);
    assert_eq!(read_config(&fixture), before);
    fixture.write_file("muse.toml", "[egress");
    fixture.run_muse(["allow", "good.test"]).assert_exit_code(2).assert_stderr_contains("not valid TOML");
    assert_eq!(fixture.list_json(&["explain", "GET", "https://good.test/"])[0]["verdict"], "deny");
}

#[test]
fn a_symlink_is_followed_only_to_a_config() {
    let env = TestEnvironment::with_config("");
    for (name, text, exit_code) in [(".profile", "", 2), ("other.toml", "[package]\n", 2), ("shared.toml", "", 0)] {
        let (target, path) = (env.write_file(env.home.join(name), text), env.project.join("muse.toml"));
        fs::remove_file(&path).and_then(|()| symlink(&target, &path)).unwrap();
        env.run_muse(["allow", "a.test"]).assert_exit_code(exit_code);
        assert_eq!((path.is_symlink(), read_config(&env).contains("a.test")), (true, exit_code == 0));
    }
}

#[test]
fn the_commands_in_the_summary_can_be_pasted() {
    let fixture = Fixture::new("write = 'deny'");
    let requests = [
        build_curl_command("/$(id)", "-d 1"),
        "curl -sS https://other.example.com/".into(),
        "curl -sS https://other.example.com:8443/".into(),
    ];
    let output = fixture.run_agent_script(&format!("{}; {}", requests.join("; "), build_curl_command("/**", "-d 1")));
    let commands = output.stderr.split_once("from now on, run:\n").unwrap().1;
    let expected = "    muse allow other.example.com
    muse allow --tunnel other.example.com:8443
    muse allow --connector api 'POST /$(id)'\n";
    assert_eq!(commands, expected);
    fixture.run_shell(&format!("set -e\n{commands}")).assert_success();
    assert!(!fixture.run_agent_script(&requests.join("; ")).stderr.contains("refused"));
    fixture.post("/other", "1").assert_exit_code(3);
}

#[test]
fn always_adds_the_narrowest_rule_and_lets_the_waiting_request_through() {
    let fixture = Fixture::new("[policy]\nwait = '10m'");
    let waiting = fixture.start(&["run", "slack", "chat.postMessage", "-d", HELLO]);
    let output = fixture.run_muse(["approve", "--always", &fixture.wait_for_approval_id()]);
    output.assert_stdout_contains(r#"connectors.slack.allow = "chat.postMessage channel=C0123""#);
    waiting.wait_for_output().assert_success();
    fixture.post_slack_message(&HELLO.replace("hello", "again")).assert_success();
    let url = "https://slack.com/api/chat.postMessage";
    assert_eq!(fixture.list_json(&["explain", "POST", url, "-d", "channel=C0999"])[0]["verdict"], "ask");
    fixture.run_muse(["plan"]).assert_stderr_contains("Nothing to change.");
}

#[test]
fn always_is_refused_where_no_literal_rule_would_help() {
    let fixture = Fixture::new("ask = ['POST /guarded']");
    let before = read_config(&fixture);
    fixture.post("/guarded", "1").assert_exit_code(4);
    fixture.post("/**", "1").assert_exit_code(4);
    fixture.post_slack_message(r#"{"channel":"*"}"#).assert_exit_code(4);
    fixture.post_slack_message(r#"{"channel":"C1","channel":"C2"}"#).assert_exit_code(4);
    for approval in fixture.list_pending() {
        let output = fixture.run_muse(["approve", "--always", approval["id"].as_str().unwrap()]);
        output.assert_exit_code(1).assert_stderr_contains("no allow rule");
    }
    assert_eq!((fixture.list_pending().len(), read_config(&fixture)), (4, before));
}
