//! `muse exec` and `muse doctor`.

mod clients;
mod coding_agents;
mod dotfiles;
mod environment;
mod escapes;
mod git_guard;
mod git_layouts;
mod hidden_files;
mod ipc;
mod layout;
mod levels;
mod nested;
mod ports;
mod secret_extract;
mod secret_files;
mod secret_history;
mod secret_monitor;
mod toolchains;
mod wrapper;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use crate::support::fixtures::sandbox::*;
use crate::support::{CommandOutput, MockResponse, MockServer, TOKEN, TestEnvironment};

const LANDLOCK: Level = Level("landlock", None);
const LANDLOCK_OF_LINUX_6_2: Level = Level("landlock", Some("3"));

impl Level {
    fn run_python(self, env: &TestEnvironment, script: &str) -> CommandOutput {
        self.run(env, &["python3", "-c", script])
    }
}

/// A `muse exec`, in a process group of its own, that is paused between two scripts.
struct PausedRun(Child);

impl PausedRun {
    fn start(level: Level, env: &TestEnvironment, before: &str, after: &str) -> Self {
        let mut command =
            level.build_command(env, &["sh", "-ec", &format!("{before}\necho paused; read line\n{after}")]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        if !lines.any(|line| line.unwrap() == "paused") {
            panic!("{}", CommandOutput::from(child.wait_with_output().unwrap()));
        }
        Self(child)
    }

    fn resume(mut self) -> CommandOutput {
        self.0.stdin.take().unwrap().write_all(b"\n").unwrap();
        self.0.wait_with_output().unwrap().into()
    }
}

/// Commits the project's files to a new repository, then runs `script` outside the sandbox.
fn create_repository(env: &TestEnvironment, script: &str) {
    env.write_file(
        env.home.join(".gitconfig"),
        "[user]\nname = A\nemail = a@example.org\n[protocol \"file\"]\nallow = always",
    );
    env.run_shell(&format!("set -e; git init -q -b main; git add .; git commit -qm first; {script}")).assert_success();
}
