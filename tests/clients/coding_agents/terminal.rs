//! An interactive program in a private tmux server.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::{CommandOutput, TestEnvironment};
use crate::tools;

/// An agent loads hundreds of megabytes of code before it draws anything.
const TIMEOUT: Duration = Duration::from_secs(240);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Terminal<'a> {
    env: &'a TestEnvironment,
}

impl<'a> Terminal<'a> {
    /// Runs `script` in a shell. Its screen stays when it exits.
    pub fn start(env: &'a TestEnvironment, script: &str) -> Self {
        let (terminal, script) = (Self { env }, format!("{script}; echo \"exit status $?\"; exec cat"));
        terminal.run_tmux(&["new-session", "-d", "-x", "200", "-y", "60", "sh", "-c", &script]);
        terminal
    }

    fn build_command(&self, args: &[&str]) -> Command {
        let mut tmux = self.env.build_command(tools::install_conda_packages(&["tmux=3.6a"]).join("tmux"));
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.env.root.join("tmux.socket")).args(args);
        tmux
    }

    fn run_tmux(&self, args: &[&str]) -> String {
        CommandOutput::from_command(self.build_command(args), "").assert_success().stdout
    }

    /// The screen and its history, with wrapped lines joined.
    pub fn read_screen(&self) -> String {
        self.run_tmux(&["capture-pane", "-p", "-J", "-S", "-"])
    }

    /// Waits until the screen has `expected`, and returns the screen.
    #[track_caller]
    pub fn wait_for_text(&self, expected: &str) -> String {
        self.wait_for_screen(expected, None)
    }

    /// Presses `key` until the screen has `expected`. An agent ignores the keys that arrive while it is loading.
    #[track_caller]
    pub fn press_until_text(&self, key: &str, expected: &str) -> String {
        self.wait_for_screen(expected, Some(key))
    }

    #[track_caller]
    fn wait_for_screen(&self, expected: &str, key: Option<&str>) -> String {
        let (deadline, mut poll_count) = (Instant::now() + TIMEOUT, 0);
        loop {
            let screen = self.read_screen();
            if screen.contains(expected) {
                return screen;
            }
            assert!(Instant::now() < deadline && !screen.contains("exit status"), "expected {expected:?}");
            if poll_count % 20 == 0 {
                key.inspect(|key| self.press_key(key));
            }
            poll_count += 1;
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    pub fn press_key(&self, key: &str) {
        self.run_tmux(&["send-keys", key]);
    }

    pub fn type_text(&self, text: &str) {
        self.run_tmux(&["send-keys", "-l", text]);
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        if std::thread::panicking()
            && let Ok(output) = self.build_command(&["capture-pane", "-p", "-J", "-S", "-"]).output()
        {
            eprintln!("--- screen\n{}", String::from_utf8_lossy(&output.stdout).trim_end());
        }
        let _ = self.build_command(&["kill-server"]).output();
    }
}
