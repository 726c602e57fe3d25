//! The watch queue and the prompt of `muse run`, under a real pseudo-terminal.

use std::fs::File;
use std::io::Write;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use super::fixture::{Fixture, HELLO, build_curl_command, build_post_arguments};
use crate::support::RunningProcess;
use crate::support::Transcript;

pub struct TerminalUser {
    keyboard: File,
    pub screen: Transcript,
    pub muse: RunningProcess,
}

impl TerminalUser {
    pub fn start_command(fixture: &Fixture, args: &[&str]) -> Self {
        Self::start_after_typing(fixture, args, "")
    }

    fn start_after_typing(fixture: &Fixture, args: &[&str], typed: &str) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let mut keyboard = File::from(openpt(flags).unwrap());
        unlockpt(&keyboard).unwrap();
        let terminal = File::from(ioctl_tiocgptpeer(&keyboard, flags).unwrap());
        keyboard.write_all(typed.as_bytes()).unwrap();
        let [input, output] = [(); 2].map(|()| terminal.try_clone().unwrap());
        let muse = RunningProcess::from_child(
            fixture.build_muse_command(args).stdin(input).stdout(output).stderr(terminal).spawn().unwrap(),
        );
        Self { screen: Transcript::from_reader(keyboard.try_clone().unwrap()), keyboard, muse }
    }

    fn type_line(&mut self, line: &str) {
        writeln!(self.keyboard, "{line}").unwrap();
    }

    /// Returns what was shown before the question.
    #[track_caller]
    pub fn answer_prompt(&mut self, line: &str) -> String {
        let shown = self.screen.wait_for_text("\napprove ") + &self.screen.wait_for_text("? ");
        self.type_line(line);
        shown
    }
}

#[test]
fn the_queue_approves_once_for_the_session_for_an_hour_or_denies() {
    let fixture = Fixture::new("[policy]\nwait = '10m'");
    let mut user = TerminalUser::start_command(&fixture, &["approvals", "--watch"]);
    user.screen.wait_for_text("waiting for requests");
    let mut agent = fixture.start_session();
    for (path, key, status) in [("/a", "y", "200"), ("/a", "s", "200"), ("/b", "h", "200"), ("/c", "n", "403")] {
        agent.start_script(&build_curl_command(path, "-d note=1 -o /dev/null -w '%{http_code}'"));
        let shown = user.answer_prompt(key);
        assert!(shown.contains(&format!("POST https://api.example.com/v1{path}")) && shown.contains("| note=1"));
        assert_eq!(agent.read_result(), status);
    }
    assert_eq!(agent.request_with_curl("/a", "-d note=2"), "200");
    fixture.post("/b", "2").assert_success();
    let grants = fixture.list_json(&["grants"]);
    assert!(grants[0]["scope"] == "session" && grants[1]["expires"].is_string(), "{grants:?}");
    user.type_line("q");
    user.muse.wait_for_output().assert_success();
}

#[test]
fn the_queue_shows_the_rest_of_a_body_skips_and_keeps_text_as_text() {
    let fixture = Fixture::new("");
    fixture.post("/long", &format!("\u{1b}[2J\u{202e}{}the end", "line\n".repeat(50))).assert_exit_code(4);
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    let mut user = TerminalUser::start_command(&fixture, &["approvals", "--watch"]);
    let brief = user.answer_prompt("b");
    assert!(brief.contains("NOT ALL IS SHOWN") && brief.contains("(1 more)") && !brief.contains("the end"));
    assert!(!brief.contains("[s]"), "its session has ended");
    assert!(user.answer_prompt("what").contains("| the end"));
    user.answer_prompt("");
    assert!(user.answer_prompt("q").contains("post to C0123: hello"));
    assert!(!user.screen.get_text().contains(['\u{1b}', '\u{202e}']));
    user.muse.wait_for_output().assert_success();
    assert_eq!(fixture.list_pending().len(), 2);
}

#[test]
fn what_was_typed_before_the_question_is_no_answer() {
    let fixture = Fixture::new("");
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    let mut user = TerminalUser::start_after_typing(&fixture, &["approvals", "--watch"], "y\n");
    user.answer_prompt("q");
    user.muse.wait_for_output().assert_success();
    assert_eq!(fixture.list_pending().len(), 1);
}

#[test]
fn the_queue_moves_on_from_a_request_that_was_answered_elsewhere() {
    let fixture = Fixture::new("");
    fixture.post_slack_message(HELLO).assert_exit_code(4);
    let mut user = TerminalUser::start_command(&fixture, &["approvals", "--watch"]);
    user.screen.wait_for_text("? ");
    fixture.run_muse(["deny", &fixture.wait_for_approval_id()]).assert_success();
    user.screen.wait_for_text("no longer waiting");
    user.screen.wait_for_text("waiting for requests");
}

#[test]
fn run_on_a_terminal_prompts() {
    let fixture = Fixture::new("[policy]\nwait = '10m'");
    for (body, key, code) in [("1", "y", 0), ("2", "n", 3), ("3", "", 4)] {
        let mut user = TerminalUser::start_command(&fixture, &build_post_arguments("/items", body));
        assert!(user.answer_prompt(key).contains(&format!("| {body}")));
        user.muse.wait_for_output().assert_exit_code(code);
    }
    assert_eq!(fixture.server.list_requests().iter().map(|request| request.get_text()).collect::<Vec<_>>(), ["1"]);
}

#[test]
fn run_inside_a_session_never_prompts() {
    let fixture = Fixture::new("");
    let mut user = TerminalUser::start_command(
        &fixture,
        &[&["exec", "--", "muse"][..], &build_post_arguments("/items", "1")].concat(),
    );
    user.screen.wait_for_text("muse approve");
    assert!(!user.screen.get_text().contains("[y]"));
    user.muse.wait_for_output().assert_exit_code(4);
}
