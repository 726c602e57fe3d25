//! The one place that starts git.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, Result};
use crate::integrations::run::Deadline;
use crate::process::child;
use crate::sandbox::FilesystemRestriction;

/// Room for the list of a few million commits.
const MAX_OUTPUT_BYTES: u64 = 512 << 20;

/// What the git commands of one run or read have in common.
#[derive(Clone)]
pub struct Launcher {
    /// Leads to no program that the agent may write.
    pub search_path: OsString,
    pub deadline: Deadline,
}

pub struct Git {
    command: Command,
    subcommand: &'static str,
    /// Passed in the environment, which other users can't read as they can the arguments.
    config: Vec<(&'static str, OsString)>,
    input: Vec<u8>,
    repository: PathBuf,
    launcher: Launcher,
    /// The remote, if it is a folder that the agent may write.
    fenced_remote: Option<PathBuf>,
}

impl Git {
    pub fn new(repository: &Path, subcommand: &'static str, launcher: &Launcher) -> Self {
        let mut command = Command::new("git");
        command.arg(subcommand).current_dir("/").env_clear();
        let git = Self {
            command,
            subcommand,
            config: Vec::new(),
            input: Vec::new(),
            repository: repository.to_owned(),
            launcher: launcher.clone(),
            fenced_remote: None,
        };
        git.env("PATH", &launcher.search_path)
            .env("GIT_DIR", repository)
            // curl would read ~/.netrc.
            .env("HOME", repository)
            // The user's settings could rewrite the URL, supply a credential or name a program to run.
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .config("core.hooksPath", "/dev/null")
            // No transport at all, until a remote names its own.
            .env("GIT_ALLOW_PROTOCOL", "")
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("LC_ALL", "C")
            // Into a pipe it would write each commit by itself.
            .env("GIT_FLUSH", "0")
            // Housekeeping must end while the integration's lock is held.
            .config("gc.autoDetach", "false")
            .config("maintenance.autoDetach", "false")
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn inherit(self, name: &str) -> Self {
        match std::env::var_os(name) {
            Some(value) => self.env(name, value),
            None => self,
        }
    }

    pub fn config(mut self, key: &'static str, value: impl Into<OsString>) -> Self {
        self.config.push((key, value.into()));
        self
    }

    /// Lets it read no repository but `remote`.
    pub fn fence(self, remote: &Path) -> Self {
        Self { fenced_remote: Some(remote.to_owned()), ..self }
    }

    /// Feeds it one item a line.
    pub fn lines<'a>(mut self, lines: impl IntoIterator<Item = &'a str>) -> Self {
        self.input = lines.into_iter().flat_map(|line| [line, "\n"]).collect::<String>().into_bytes();
        self
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        let read = |stdout: &mut dyn BufRead| match child::read_up_to(stdout, MAX_OUTPUT_BYTES)? {
            output if output.len() as u64 == MAX_OUTPUT_BYTES => Err(io::Error::other("its output is over 512 MiB")),
            output => Ok(output),
        };
        match &self.fenced_remote {
            Some(remote) => FilesystemRestriction::for_repository(remote, &self.repository, &self.launcher.search_path)
                .run_on_restricted_thread(|| self.stream(read)),
            None => self.stream(read),
        }
    }

    /// For commands on the mirror alone: it raises no fence.
    pub fn stream<T>(mut self, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        self.command.env("GIT_CONFIG_COUNT", self.config.len().to_string());
        for (index, (key, value)) in self.config.iter().enumerate() {
            self.command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let failed = |why: &str| Error::failed(format!("git {} failed: {why}", self.subcommand));
        match child::run_with_deadline(&mut self.command, &self.input, self.launcher.deadline.at, read) {
            Ok(finished) if finished.status.success() => Ok(finished.output),
            // git quotes files that it can't parse, and a link there may lead to one that is hidden from the agent.
            Ok(_) if self.fenced_remote.is_some() => Err(failed("the repository is missing or damaged, or leads outside its folder")
                .help("one that the agent may write can't have links, `commondir` or `objects/info/alternates` that lead elsewhere")),
            Ok(finished) if finished.stderr.trim().is_empty() => Err(failed(&finished.status.to_string())),
            // git's way of saying that the server answered 401.
            Ok(finished) if finished.stderr.contains("terminal prompts disabled") => {
                Err(failed("the server wants a credential and got none that it accepts")
                    .help("check the URL, and the integration's `credential` or `connector`; then run `muse apply`"))
            }
            // git's own advice is a setting of the user's, which isn't read here.
            Ok(finished) if finished.stderr.contains("dubious ownership") => {
                Err(failed("the repository belongs to another user")
                    .help("follow it by an ssh:// or https:// URL, or follow a clone of your own"))
            }
            Ok(finished) => Err(failed(&complaint(&finished.stderr))),
            Err(cause) if cause.kind() == ErrorKind::TimedOut => Err(self.launcher.deadline.build_timeout_error()),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                Err(Error::failed("git isn't on PATH").help("install git 2.32 or later"))
            }
            Err(cause) => Err(failed(&cause.to_string())),
        }
    }
}

/// The first paragraph says what happened, and the rest is general advice.
fn complaint(stderr: &str) -> String {
    let lines = stderr.trim().lines().map(str::trim).take_while(|line| !line.is_empty());
    lines.map(|line| line.trim_start_matches("fatal: ")).collect::<Vec<_>>().join("; ")
}
