//! Runs a program that prints a secret.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use super::hardening::die_with_parent;
use crate::secret::{Scrubber, Secret};
use crate::text::{clip, decode};

/// Interpreters and the loader take code from where these point, which is often the project.
pub const CODE_VARIABLES: &str = "BASH_ENV ENV LD_LIBRARY_PATH LD_PRELOAD NODE_OPTIONS NODE_PATH PERL5LIB PERL5OPT \
    PYTHONHOME PYTHONPATH RUBYLIB RUBYOPT";

const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(30);
const INTERACTIVE_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_STDOUT_BYTES: usize = 64 * 1024;
const MAX_STDERR_BYTES: usize = 64 * 1024;
const MAX_QUOTED_CHARS: usize = 2000;
/// The exit is polled for, since a daemon that the program started can keep its pipes open.
const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interaction {
    /// The program may prompt, if muse has a terminal.
    Allowed,
    /// The terminal may be the agent's, so the program gets none.
    Forbidden,
}

/// Returns stdout without its trailing newline. An error is a predicate, as in `timed out after 30 s`, and quotes stderr.
pub fn read_secret_output(command: &mut Command, interaction: Interaction) -> Result<Secret, String> {
    let is_interactive =
        interaction == Interaction::Allowed && (io::stdin().is_terminal() || io::stderr().is_terminal());
    run_with_timeout(command, is_interactive, if is_interactive { INTERACTIVE_TIMEOUT } else { BACKGROUND_TIMEOUT })
}

fn run_with_timeout(command: &mut Command, is_interactive: bool, timeout: Duration) -> Result<Secret, String> {
    // A piped stdin holds muse's own input.
    let stdin = if is_interactive && io::stdin().is_terminal() { Stdio::inherit() } else { Stdio::null() };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
    if !is_interactive {
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    }
    die_with_parent(command);
    let mut child = command.spawn().map_err(|cause| format!("can't be started: {cause}"))?;
    let mut output = Output::new(&mut child, is_interactive);
    let result = output.wait_for_exit(&mut child, timeout);
    if result.is_err() {
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        let _ = child.kill().and_then(|()| child.wait());
    }
    let text = decode(&output.stdout).filter(|text| !text.contains('\0'));
    let failure = match (result, text.as_deref()) {
        (Err(failure), _) => failure,
        (Ok(status), _) if !status.success() => format!("failed with {status}"),
        (Ok(_), None) => "printed something that is not UTF-8 text".into(),
        (Ok(_), Some(text)) if text.trim().is_empty() => "printed nothing on stdout".into(),
        (Ok(_), Some(text)) => {
            return Ok(Secret::new(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)));
        }
    };
    Err(format!("{failure}{}", output.quote_stderr()))
}

struct Output {
    /// stdout and stderr, each until its end.
    pipes: [Option<File>; 2],
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    /// Some programs prompt on stderr.
    echoes_stderr: bool,
}

impl Output {
    fn new(child: &mut Child, echoes_stderr: bool) -> Self {
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        Self { pipes: pipes.map(|pipe| pipe.map(File::from)), stdout: Vec::new(), stderr: Vec::new(), echoes_stderr }
    }

    fn wait_for_exit(&mut self, child: &mut Child, timeout: Duration) -> Result<ExitStatus, String> {
        let deadline = Instant::now() + timeout;
        loop {
            let status = child.try_wait().map_err(|cause| format!("can't be waited for: {cause}"))?;
            let poll_timeout = match status {
                Some(_) => Duration::ZERO,
                None if self.pipes.iter().all(Option::is_none) => Duration::from_millis(1),
                None => EXIT_POLL_INTERVAL,
            };
            let has_read = self.read_ready_pipes(poll_timeout).map_err(|cause| format!("can't be read: {cause}"))?;
            if self.stdout.len() > MAX_STDOUT_BYTES {
                return Err(format!("printed more than {} KiB", MAX_STDOUT_BYTES / 1024));
            }
            match status {
                Some(status) if !has_read => return Ok(status),
                _ if Instant::now() >= deadline => return Err(format!("timed out after {} s", timeout.as_secs())),
                _ => {}
            }
        }
    }

    /// Returns `false` if no pipe became readable within `timeout`.
    fn read_ready_pipes(&mut self, timeout: Duration) -> io::Result<bool> {
        let mut descriptors: Vec<_> =
            self.pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        let timeout = Timespec { tv_sec: 0, tv_nsec: timeout.subsec_nanos().into() };
        rustix::io::retry_on_intr(|| poll(&mut descriptors, Some(&timeout)))?;
        let readiness: Vec<_> = descriptors.iter().map(|descriptor| !descriptor.revents().is_empty()).collect();
        let open_pipes = self.pipes.iter_mut().enumerate().filter(|(_, pipe)| pipe.is_some());
        for ((index, pipe), _) in open_pipes.zip(&readiness).filter(|(_, is_ready)| **is_ready) {
            let mut buffer = [0; 8192];
            let length = pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))?;
            match (index, &buffer[..length]) {
                (_, []) => *pipe = None,
                (0, chunk) => self.stdout.extend(chunk),
                (_, chunk) => {
                    self.stderr.extend(chunk.iter().take(MAX_STDERR_BYTES - self.stderr.len()));
                    if self.echoes_stderr {
                        let _ = io::stderr().write_all(chunk);
                    }
                }
            }
        }
        Ok(readiness.contains(&true))
    }

    /// One line, in which a copy of stdout is masked: a traced script prints its secret on both.
    fn quote_stderr(&self) -> String {
        let stdout = Secret::new(String::from_utf8_lossy(&self.stdout).trim());
        let stderr = Scrubber::new([&stdout]).scrub_text(String::from_utf8_lossy(&self.stderr).into_owned());
        match stderr.split_whitespace().collect::<Vec<_>>().join(" ").as_str() {
            "" => String::new(),
            line => format!("; stderr: {}", crate::text::visible(&clip(line, MAX_QUOTED_CHARS))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_script(script: &str, is_interactive: bool, timeout_seconds: u64) -> Result<String, String> {
        let (mut command, timeout) = (Command::new("sh"), Duration::from_secs(timeout_seconds));
        run_with_timeout(command.args(["-c", script]), is_interactive, timeout).map(|it| it.expose().to_owned())
    }

    #[test]
    fn stdout_loses_only_its_last_newline() {
        assert_eq!(run_script(r"printf ' a\n\nb\n\n'", false, 60).unwrap(), " a\n\nb\n");
        assert_eq!(run_script(r"printf 'a\r\n'", false, 60).unwrap(), "a");
    }

    #[test]
    fn a_daemon_that_keeps_the_pipes_open_is_not_waited_for() {
        let daemon_pid = run_script("sleep 600 & echo $!", false, 60).unwrap();
        rustix::process::kill_process(Pid::from_raw(daemon_pid.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    }

    #[test]
    fn an_interactive_program_times_out_too() {
        assert_eq!(run_script("exec sleep 600", true, 1).unwrap_err(), "timed out after 1 s");
    }

    #[test]
    fn a_failure_quotes_stderr_without_the_secret() {
        let error = run_script("echo 9f27c1d4e8b35a60; echo sent 9f27c1d4e8b35a60 >&2; exit 3", false, 60).unwrap_err();
        assert_eq!(error, "failed with exit status: 3; stderr: sent ****************");
    }
}
