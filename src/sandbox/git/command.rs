//! Runs git outside the sandbox, without any setting that the agent could have written.
//!
//! It starts no thread, because the sandbox may not have forked yet. So stdin and stderr are files, not pipes.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use crate::process::die_with_parent;

/// git blocks for ever on a FIFO in place of one of its files.
pub const GIT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub struct Git<'a> {
    /// Leads to no program that the agent can write.
    pub search_path: &'a OsStr,
    /// For temporary files, out of the agent's reach.
    pub scratch_directory: &'a Path,
}

/// What kills a git process that does not exit.
#[derive(Clone, Copy)]
pub enum ProcessLimit {
    /// [`GIT_TIMEOUT`]. The process may outlive muse, so that it leaves no lock file behind.
    Timeout,
    /// The exit of muse. For read-only commands whose duration grows with the repository.
    ParentExit,
}

pub struct GitOutput<T> {
    pub status: ExitStatus,
    pub stdout: io::Result<T>,
    pub first_stderr_line: Option<String>,
}

impl Git<'_> {
    /// The command finds no repository unless the caller sets `GIT_DIR`.
    pub fn build_command(self, limit: ProcessLimit) -> Command {
        let mut command = Command::new("git");
        command.current_dir("/").stdin(Stdio::null()).env_clear().env("PATH", self.search_path);
        command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null")]);
        command.envs([("GIT_LITERAL_PATHSPECS", "1"), ("LC_ALL", "C")]);
        match limit {
            ProcessLimit::Timeout => set_alarm(&mut command),
            ProcessLimit::ParentExit => die_with_parent(&mut command),
        }
        command
    }

    pub fn create_spool_file(self) -> io::Result<File> {
        tempfile::tempfile_in(self.scratch_directory)
    }

    /// Passes the standard output to `read_stdout`, and waits for the process. Fails with `NotFound` without git.
    pub fn stream_output<T>(
        self,
        command: &mut Command,
        read_stdout: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> io::Result<GitOutput<T>> {
        let mut stderr = self.create_spool_file()?;
        let mut child = command.stdout(Stdio::piped()).stderr(stderr.try_clone()?).spawn()?;
        let stdout =
            read_stdout(&mut BufReader::with_capacity(64 << 10, child.stdout.take().expect("stdout is piped")));
        let status = child.wait()?;
        stderr.rewind()?;
        let line = BufReader::new(stderr).split(b'\n').next().transpose()?;
        Ok(GitOutput { status, stdout, first_stderr_line: line.map(|line| String::from_utf8_lossy(&line).into()) })
    }

    /// Returns the standard output of a command that succeeds.
    pub fn run_command(self, command: &mut Command, input: &[u8]) -> io::Result<Vec<u8>> {
        if !input.is_empty() {
            let mut stdin = self.create_spool_file()?;
            stdin.write_all(input).and_then(|()| stdin.rewind())?;
            command.stdin(stdin);
        }
        let output = self.stream_output(command, |stdout| {
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes).map(|_| bytes)
        })?;
        match output.status.signal() {
            _ if output.status.success() => output.stdout,
            Some(libc::SIGALRM) => Err(io::Error::other("git timed out; look for a FIFO in place of a file")),
            _ => Err(io::Error::other(output.first_stderr_line.unwrap_or_else(|| "git failed".into()))),
        }
    }
}

fn set_alarm(command: &mut Command) {
    let start_alarm = || {
        // SAFETY: the call takes a number. The alarm outlasts `exec`, and needs no thread to wait for it.
        unsafe { libc::alarm(GIT_TIMEOUT.as_secs() as u32) };
        Ok(())
    };
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(start_alarm) };
}

/// The NUL-terminated records of a `-z` output.
pub fn split_records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_returns_its_stdout_or_its_first_stderr_line() {
        let (directory, search_path) = (tempfile::tempdir().unwrap(), std::env::var_os("PATH").unwrap());
        let git = Git { search_path: &search_path, scratch_directory: directory.path() };
        let list_config = |input: &[u8]| {
            git.run_command(git.build_command(ProcessLimit::Timeout).args(["config", "--file", "-", "--list"]), input)
        };
        assert_eq!(list_config(b"[a]\nb = c\n").unwrap(), b"a.b=c\n");
        assert_eq!(list_config(b"!\n").unwrap_err().to_string(), "fatal: bad config line 1 in standard input");
    }
}
