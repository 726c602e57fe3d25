//! Notifications, live denials, and one watcher for every project.

use std::fs;

use super::fixture::{Fixture, HELLO, build_curl_command};
use super::terminal::TerminalUser;
use crate::support::wait_until;

#[test]
fn the_watcher_shows_each_new_denial_with_its_command() {
    let fixture = Fixture::new("deny = ['DELETE /**']");
    fixture.run_muse(["run", "api", "DELETE", "/earlier"]).assert_exit_code(3);
    let mut user = TerminalUser::start_command(&fixture, &["approvals", "--watch"]);
    user.screen.wait_for_text("waiting for requests");
    let mut agent = fixture.start_session();
    agent.request_with_curl("/items", "-X DELETE");
    user.screen.wait_for_text("DELETE api.example.com/v1/items  (deny rule `DELETE /**`)");
    agent.run("curl -s https://other.example.com/");
    user.screen.wait_for_text("to allow it: muse allow other.example.com");
    assert!(!user.screen.get_text().contains("/earlier"));
}

#[test]
fn one_watcher_answers_for_every_project_even_a_new_one_or_beside_a_broken_one() {
    let mut fixture = Fixture::new("");
    let (first, config) = (fixture.project.clone(), fixture.build_config("").replace("ca.pem", "../project/ca.pem"));
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    fixture.env.project = fixture.root.join("broken");
    fixture.apply_config(&config);
    fs::write(fixture.get_state_directory().join("state.db"), "not a database, and longer than a header".repeat(9))
        .unwrap();

    fixture.env.project = fixture.home.clone();
    let listed = fixture.run_muse(["approvals", "--all", "--json"]).assert_stderr_contains("broken").parse_json();
    assert_eq!(listed["project"], first.to_str().unwrap());
    fixture.env.set_env("TERM", "xterm").set_env("NO_COLOR", "1");
    let mut user = TerminalUser::start_command(&fixture, &["approvals", "--watch", "--all"]);
    let shown = user.answer_prompt("y");
    assert!(shown.contains("can't watch") && shown.contains(&format!("project {}", first.display())), "{shown}");
    assert!(shown.contains("\u{1b}]9;muse approval ") && shown.contains('\u{7}'), "{shown}");

    fixture.env.project = fixture.root.join("second");
    fixture.apply_config(&config);
    fixture.post("/items", "1").assert_exit_code(4);
    assert!(user.answer_prompt("a").contains("/second"));
    user.screen.wait_for_text("always, in ");
    fixture.post("/items", "2").assert_success();
    fixture.env.project = first;
    fixture.post_slack_message(HELLO).assert_success();
    fixture.post("/items", "2").assert_exit_code(4);
}

#[test]
fn a_session_uses_the_desktop_notifier_without_setup() {
    let mut fixture = Fixture::new("");
    let (log, directories) = (fixture.root.join("notified"), [fixture.root.join("bin"), fixture.project.clone()]);
    for (directory, label) in directories.iter().zip(["installed", "planted"]) {
        fixture.write_executable(
            directory.join("notify-send"),
            format!("#!/bin/sh\necho {label} \"$@\" >> {}", log.display()),
        );
        fixture.env.add_to_path(directory);
    }
    fixture.run_agent_script(&build_curl_command("/headless", "-d 1"));
    fixture.env.set_env("WAYLAND_DISPLAY", "absent");
    fixture.run_agent_script(&build_curl_command("/items", "-d 1"));
    let text =
        wait_until("the notification", || fs::read_to_string(&log).ok().filter(|text| text.contains("/items\n")));
    assert!(text.starts_with("installed --app-name=muse muse approval ") && text.lines().count() == 1, "{text}");
}
