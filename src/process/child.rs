//! A child process that can outlast neither its deadline nor muse.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process_group};

const MAX_STDERR_BYTES: u64 = 64 * 1024;

pub struct Finished<T> {
    pub status: ExitStatus,
    pub output: T,
    pub stderr: String,
}

/// Feeds `input` to the command and its output to `read`. Whatever `read` leaves unread ends in a closed pipe.
/// Past the deadline the child is killed with all that it started, and the error is `TimedOut`.
pub fn run_with_deadline<T>(
    command: &mut Command,
    input: &[u8],
    deadline: Instant,
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> io::Result<Finished<T>> {
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    crate::process::die_with_parent(command);
    let mut child = command.spawn()?;
    let group = Pid::from_child(&child);
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, stdout), mut stderr) = pipes.expect("all three were piped");
    thread::scope(|scope| {
        let (finished, finishing) = mpsc::channel::<()>();
        let watchdog = scope.spawn(move || {
            let timeout = deadline.saturating_duration_since(Instant::now());
            let is_timed_out = finishing.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout);
            is_timed_out && kill_process_group(group, Signal::KILL).is_ok()
        });
        // Each pipe has a thread, or a child that fills one while we wait on another would never finish.
        scope.spawn(move || stdin.write_all(input));
        let stderr_reader = scope.spawn(move || {
            let mut kept = Vec::new();
            let _ = stderr.by_ref().take(MAX_STDERR_BYTES).read_to_end(&mut kept);
            let _ = io::copy(&mut stderr, &mut io::sink());
            String::from_utf8_lossy(&kept).into_owned()
        });
        let output = read(&mut BufReader::with_capacity(64 * 1024, stdout));
        let stderr = stderr_reader.join().unwrap_or_default();
        let status = child.wait();
        drop(finished);
        if watchdog.join().unwrap_or(true) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        Ok(Finished { status: status?, output: output?, stderr })
    })
}

pub fn read_up_to(reader: impl Read, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}
