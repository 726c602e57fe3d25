//! The supervisor: the command's parent, and the first process of its PID namespace.
//!
//! It is a copy of muse, secrets included. The agent can't look into it, because it is not dumpable and is either
//! more privileged in the namespace or outside the Landlock domain.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, WaitOptions, wait};

use super::signals::report_to;
use crate::error::{Cause, Result};
use crate::process::fork::{fork_process, get_process_group, run_and_exit, set_close_on_exec};
use crate::process::signals::{self, Mask};
#[cfg(target_os = "linux")]
use crate::sandbox::backend::tree;
use crate::sandbox::backend::{ChangeTrigger, SandboxBackend, SocketSender};
use crate::sandbox::channel::{Channel, Message};
use crate::sandbox::environment::Environment;
use crate::sandbox::info::SandboxInfo;
use crate::sandbox::path_list::decode_paths;
use crate::sandbox::paths::{populate_environment, populate_home, update_home_files};
use crate::sandbox::spec::Spec;

const POLLING_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

pub struct Supervisor<'a> {
    pub backend: Box<dyn SandboxBackend + 'a>,
    pub spec: &'a Spec<'a>,
    pub muse: Channel,
    /// The signal mask that the command starts with.
    pub mask: &'a Mask,
    pub session_directory: Option<&'a Path>,
}

impl Supervisor<'_> {
    /// The whole life of the supervisor's process.
    pub fn run_until_exit(&mut self) -> ! {
        run_and_exit(|| {
            let result = self.supervise_command();
            #[cfg(target_os = "linux")]
            tree::kill_descendants();
            match result {
                Ok(message) => drop(self.muse.send(message, None)),
                Err(error) => self.muse.send_error(&error),
            }
            self.backend.stop_watching();
            // muse would do it too, unless it was killed.
            let _ = self.session_directory.map(std::fs::remove_dir_all);
        })
    }

    /// Returns the message that reports how the command ended.
    fn supervise_command(&mut self) -> Result<Message> {
        #[cfg(target_os = "linux")]
        tree::adopt_orphans()?;
        let info = self.backend.prepare_sandbox(&SocketSender(&self.muse))?;
        let mut environment = self.spec.environment.clone();
        if info.level.is_confining() {
            populate_environment(self.spec.layout, &info, &mut environment)?;
        }
        self.backend.populate_environment(&mut environment);
        (self.spec.populate_environment)(&info, &mut environment)?;
        self.backend.seal_sandbox()?;

        let (child, child_end) = Channel::create_pair().cause(|| "can't make a socket pair")?;
        let Some(command) = fork_process().cause(|| "can't start a process")? else {
            drop(child);
            run_and_exit(|| match self.exec_command(&info, &environment, &child_end) {
                Ok(errno) => drop(child_end.send(Message::NotStarted(errno), None)),
                Err(error) => child_end.send_error(&error),
            })
        };
        drop(child_end);
        let (wakeups, handler_end) = Channel::create_pair().cause(|| "can't make a socket pair")?;
        let _reporting = report_to(&handler_end, &[libc::SIGCHLD]);
        signals::unblock(libc::SIGCHLD);

        let (_, descriptor) = child.receive()?;
        self.muse.send(Message::Ready, None).cause(|| "muse has gone")?;
        self.backend.start_services(descriptor)?;
        while self.muse.receive()?.0 != Message::Start {}
        // A signal may have killed it already, which `wait_for_command` reports.
        let _ = child.send(Message::Start, None);
        // A successful `exec` closes the channel.
        match child.receive() {
            Ok((not_started, _)) => Ok(not_started),
            Err(_) => wait_for_command(&mut *self.backend, command, &self.muse, &wakeups)
                .inspect_err(|_| signals::send_to(command, libc::SIGKILL)),
        }
    }

    /// In the command's process. Returns the `errno` if `exec` fails.
    fn exec_command(&mut self, info: &SandboxInfo, environment: &Environment, supervisor: &Channel) -> Result<i32> {
        let descriptor = self.backend.restrict_process()?;
        supervisor.send(Message::Ready, descriptor.as_ref().map(AsFd::as_fd)).cause(|| "can't reach the supervisor")?;
        // With a seccomp listener the agent could answer its own system calls.
        drop(descriptor);
        if info.level.is_confining() {
            populate_home(self.spec.layout, environment)?;
            update_home_files(self.spec.layout, info);
        }
        let mut command = Command::new(&self.spec.command[0]);
        command.args(&self.spec.command[1..]).env_clear().envs(environment.get_variables());
        set_close_on_exec().cause(|| "can't close inherited files")?;
        supervisor.receive()?;
        self.mask.restore();
        Ok(command.exec().raw_os_error().unwrap_or(libc::EINVAL))
    }
}

fn wait_for_command(
    backend: &mut dyn SandboxBackend,
    command: Pid,
    muse: &Channel,
    wakeups: &Channel,
) -> Result<Message> {
    let (mut stopped_by, mut is_asked) = (None, false);
    loop {
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED) {
            if pid != command {
                continue;
            }
            if let Some(end) =
                status.exit_status().map(Message::Exited).or(status.terminating_signal().map(Message::Killed))
            {
                return Ok(end);
            }
            stopped_by = status.stopping_signal();
            if stopped_by.is_some() {
                let _ = muse.send(Message::MayHaveStopped, None);
            }
        }
        if std::mem::take(&mut is_asked)
            && let Some(signal) = stopped_by.take()
        {
            let _ = muse.send(Message::Stopped(signal), None);
        }
        let mut sources = vec![PollFd::new(muse, PollFlags::IN), PollFd::new(wakeups, PollFlags::IN)];
        let mut timeout = None;
        match backend.get_change_trigger() {
            ChangeTrigger::Never => {}
            ChangeTrigger::Readable(source) => sources.push(PollFd::from_borrowed_fd(source, PollFlags::IN)),
            ChangeTrigger::Polling => timeout = Some(&POLLING_INTERVAL),
        }
        let _ = poll(&mut sources, timeout);
        let is_ready: Vec<_> = sources.iter().map(|source| !source.revents().is_empty()).collect();
        if timeout.is_some() || is_ready.get(2) == Some(&true) {
            backend.handle_changes()?;
        }
        if is_ready[1] {
            wakeups.receive()?;
        }
        if is_ready[0] {
            match muse.receive()? {
                (Message::Signal(signal), _) => forward_signal(signal, command),
                (Message::CoverFiles, list) => {
                    backend.cover_secret_files(read_paths(list).cause(|| "can't read the list of files to hide")?)?;
                }
                (message, _) => is_asked = message == Message::MayHaveStopped,
            }
        }
    }
}

fn read_paths(descriptor: Option<OwnedFd>) -> io::Result<BTreeSet<PathBuf>> {
    let (mut file, mut bytes) = (File::from(descriptor.ok_or(rustix::io::Errno::MFILE)?), Vec::new());
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(decode_paths(&bytes))
}

/// Gives the command a signal that muse got, unless it has had it.
///
/// The supervisor shares muse's process group. What reached it too was sent to the whole group, as by Ctrl-C, and so has
/// reached the command, unless that has left the group.
fn forward_signal(signal: i32, command: Pid) {
    const STOPS: [i32; 3] = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];
    let reached_group = signals::is_pending(signal);
    if reached_group {
        signals::forget(signal);
    }
    // Stopping and continuing each wipe out the other's trace. Then this one has been overtaken.
    let is_overtaken = match signal {
        libc::SIGCONT => STOPS.into_iter().any(signals::is_pending),
        _ => STOPS.contains(&signal) && signals::is_pending(libc::SIGCONT),
    };
    if !(is_overtaken || reached_group && get_process_group(Some(command)) == get_process_group(None)) {
        signals::send_to(command, signal);
    }
}
