use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use super::serving::*;
use crate::support::{CommandOutput, TestEnvironment};

pub fn ids(output: CommandOutput) -> Vec<i64> {
    output.assert_success().parse_json_lines().iter().map(|observation| observation["id"].as_i64().unwrap()).collect()
}

/// An environment with observations 1 to `count`, titled `item N`.
pub fn create_environment_with_observations(count: usize) -> TestEnvironment {
    let env = create_environment(&build_webhook_table("items", UNLIMITED));
    let serving = ServeProcess::start(&env);
    let mut connection = serving.connect();
    for n in 1..=count {
        assert_eq!(
            connection.send_request(&build_delivery("items", format!(r#"{{"title":"item {n}"}}"#))).unwrap().status,
            202
        );
    }
    env
}

#[test]
fn json_gives_all_and_a_table_gives_one_end() {
    let env = create_environment_with_observations(1001);
    let list = |flags: &[&str]| ids(env.run_muse(["observations", "--json"].iter().chain(flags)));
    assert_eq!(list(&[]), Vec::from_iter(1..=1001));
    assert_eq!(list(&["--after", "1", "--search", "item"]), Vec::from_iter(2..=1001));
    assert_eq!(list(&["--after", "3", "-n", "600"]), Vec::from_iter(4..=603));
    assert_eq!(list(&["--integration", "items", "--after", "1000"]), [1001]);
    env.run_muse(["observations", "--integration", "itmes"])
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean `items`");
    assert_eq!(ids(env.run_agent_script("muse observations --json")), Vec::from_iter(1..=1001));
    env.run_muse(["observations"])
        .assert_success()
        .assert_stdout_contains("item 1001")
        .assert_output_excludes("item 951")
        .assert_stderr_contains("newest 50");
    env.run_muse(["observations", "--consumer", "a"])
        .assert_success()
        .assert_stdout_contains("item 1\n")
        .assert_output_excludes("item 51")
        .assert_stderr_contains("oldest 50");
    env.run_muse(["observations", "show", "2000"])
        .assert_exit_code(1)
        .assert_stderr_contains("there is no observation 2000");

    let mut command = env.build_muse_command(["observations", "--json"]);
    let mut head = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    head.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    assert_eq!(CommandOutput::from(head.wait_with_output().unwrap()).assert_success().stderr, "");
}

#[test]
fn a_search_is_words_and_never_syntax() {
    let env = create_environment(&build_webhook_table("items", ""));
    let serving = ServeProcess::start(&env);
    for text in ["the café is closed", "disk-full on db1", "NOT a drill", "x'); DROP TABLE observations; --"] {
        serving.deliver_webhook("items", text);
    }
    let cases: [(&str, &[i64]); 12] = [
        ("CAFE closed", &[1]),
        ("\"is closed\"", &[1]),
        ("\"closed is\"", &[]),
        ("dri*", &[3]),
        ("disk-full", &[2]),
        ("-full", &[2]),
        ("NOT", &[3]),
        ("cafe OR drill", &[]),
        ("text:drill", &[]),
        ("'); DROP TABLE observations; --", &[4]),
        ("\"(drill", &[3]),
        ("*", &[]),
    ];
    for (search, expected) in cases {
        assert_eq!(ids(env.run_muse(["observations", "--json", "--search", search])), expected, "{search}");
    }
    env.run_muse(["observations", "--search", &"a ".repeat(600)])
        .assert_exit_code(2)
        .assert_stderr_contains("fewer words");
}

#[test]
fn source_text_stays_text_in_a_terminal() {
    let env = create_environment(&build_webhook_table("items", "trust = \"low\""));
    let hostile = "a\u{1b}]0;title\u{7}\u{202e}\rb\ntrust        source";
    ServeProcess::start(&env)
        .deliver_webhook("items", json!({ "title": hostile, "text": hostile, "reference": hostile }).to_string());
    for command in [&["observations"][..], &["observations", "show", "1"]] {
        let shown = env
            .run_muse(command)
            .assert_success()
            .assert_stdout_contains("low")
            .assert_output_excludes("\ntrust        source");
        assert!(!shown.stdout.contains(['\u{1b}', '\u{7}', '\u{202e}', '\r']), "{shown}");
    }
    assert_eq!(list_observations(&env)[0]["text"], hostile);
}

#[test]
fn a_credential_enrolled_later_is_scrubbed_from_older_observations() {
    let (mut env, later) = (create_environment(&build_webhook_table("items", "")), "later-3b8f0d6a41c97e25");
    ServeProcess::start(&env).deliver_webhook("items", json!({ "text": later, "field": later }).to_string());
    env.run_muse(["observations", "--json"]).assert_success().assert_stdout_contains(later);
    env.set_env("LATER", later)
        .apply_config(&(build_webhook_table("items", "") + "[connectors.github]\ncredential = \"env:LATER\"\n"));
    let script = "muse observations --json; muse observations show 1; cat \"$MUSE_OBSERVATIONS\"";
    env.run_muse(["exec", "--on-new", "a", "--", "sh", "-ec", script])
        .assert_success()
        .assert_stdout_contains("field")
        .assert_output_excludes(later);
}
