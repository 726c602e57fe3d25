//! muse's side of a sandbox: start the watchdog, then mirror the command's state until it ends.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::{fs, io};

use rustix::process::{Pid, WaitOptions, getpgrp, test_kill_process_group, waitpid};
use rustix::termios::{tcgetpgrp, tcsetpgrp};

use super::signals;
use super::supervisor::Supervisor;
use super::watchdog::run_watchdog;
use crate::error::{Cause, Error, Exit, Result};
use crate::process::fork::{fork_process, run_and_exit};
use crate::process::signals::stop_by;
use crate::sandbox::backend::{SessionDirectory, create_backend};
use crate::sandbox::channel::{Channel, Message};
use crate::sandbox::level::IsolationLevel;
use crate::sandbox::network::{ListenerKind, ListenerTarget, relay};
use crate::sandbox::notes::NotePrinter;
use crate::sandbox::spec::Spec;

/// How the command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Termination {
    Status(u8),
    Signal(i32),
}

/// A prepared sandbox whose command has not started. Dropping it ends every process inside.
pub struct Sandbox {
    pub level: IsolationLevel,
    /// Where the agent's connections arrive.
    pub listeners: Vec<(TcpListener, ListenerKind)>,
    /// Where its name lookups arrive.
    pub resolver_socket: Option<OwnedFd>,
    host_ports: Vec<(TcpListener, u16)>,
    program: String,
    watchdog: Pid,
    watchdog_channel: Channel,
    channel: Channel,
    _directory: SessionDirectory,
}

impl Sandbox {
    /// Creates the sandbox at `level`, or at the first confining level that this machine allows.
    ///
    /// The command waits for [`Sandbox::run_command`]. This forks, so the process must not have started a thread.
    pub fn create(level: Option<IsolationLevel>, spec: &Spec) -> Result<Self> {
        if let Some(level) = level {
            let add_level = |error: Error| Error { message: format!("can't use isolation {level}: {error}"), ..error };
            return Self::create_at_level(level, spec).map_err(add_level);
        }
        let (mut reasons, mut help) = (String::new(), String::new());
        for level in IsolationLevel::list_confining() {
            match Self::create_at_level(level, spec) {
                Ok(sandbox) => return Ok(sandbox),
                Err(error) => {
                    reasons += &format!("\n  {level}: {error}");
                    help.extend(error.help.map(|help| help + "\n"));
                }
            }
        }
        Err(Error::failed(format!("the command can't be confined here{reasons}"))
            .help(help + "to run it unconfined, where it can read your keys, add `--isolation none`"))
    }

    fn create_at_level(level: IsolationLevel, spec: &Spec) -> Result<Self> {
        let mut directory = SessionDirectory::default();
        let backend = create_backend(level, spec, &mut directory)?;
        let (channel, supervisor_end) = Channel::create_pair().cause(|| "can't make a socket pair")?;
        let (watchdog_channel, watchdog_end) = Channel::create_pair().cause(|| "can't make a socket pair")?;
        let mask = signals::block_forwarded();
        let supervisor =
            Supervisor { backend, spec, muse: supervisor_end, mask: &mask, session_directory: directory.get_path() };
        let forked = fork_process().cause(|| "can't start a process");
        if let Ok(None) = forked {
            drop((channel, watchdog_channel));
            run_and_exit(|| run_watchdog(supervisor, &watchdog_end));
        }
        mask.restore();
        drop((supervisor, watchdog_end));
        let mut sandbox = Self {
            level,
            listeners: Vec::new(),
            resolver_socket: None,
            host_ports: Vec::new(),
            program: spec.command[0].to_string_lossy().into_owned(),
            watchdog: forked?.expect("the watchdog never returns"),
            watchdog_channel,
            channel,
            _directory: directory,
        };
        loop {
            match sandbox.channel.receive()? {
                (Message::Listener(index), Some(socket)) => match &spec.network.listeners[index as usize].1 {
                    ListenerTarget::Boundary(kind) => sandbox.listeners.push((socket.into(), kind.clone())),
                    ListenerTarget::HostPort(port) => sandbox.host_ports.push((socket.into(), *port)),
                },
                (Message::Resolver, socket) => sandbox.resolver_socket = socket,
                (Message::Ready, _) => return sandbox.watchdog_channel.receive().map(|_| sandbox),
                _ => return Err(Error::failed("too many files are open")),
            }
        }
    }

    /// Starts the command and waits for it. Meanwhile signals go on to it, and when it stops, so does this process.
    ///
    /// `on_start` receives a channel to the supervisor.
    pub fn run_command(
        &mut self,
        print_note: &dyn Fn(&str),
        on_start: impl FnOnce(Channel) -> Result<()>,
    ) -> Result<Termination> {
        for (listener, port) in self.host_ports.drain(..) {
            relay::start(listener, port)?;
        }
        let terminal = fs::File::open("/dev/tty").ok();
        let in_foreground = terminal.as_ref().filter(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
        let _forwarding = signals::forward_to(&self.channel);
        self.channel.send(Message::Start, None).cause(|| "the sandbox has gone")?;
        on_start(self.channel.try_clone().cause(|| "can't duplicate the supervisor's socket")?)?;
        let mut notes = NotePrinter::new(print_note);
        let termination = loop {
            let (message, descriptor) = self.channel.receive()?;
            match message {
                Message::Note | Message::FailureNote if let Some(pipe) = descriptor => {
                    notes.receive_note(message, pipe)
                }
                Message::Exited(status) => break Termination::Status(status as u8),
                Message::Killed(signal) => break Termination::Signal(signal),
                // Without a terminal there is no shell to wake this process when the command goes on.
                Message::MayHaveStopped if terminal.is_some() => drop(self.channel.send(Message::MayHaveStopped, None)),
                Message::Stopped(signal) => stop_by(signal),
                Message::NotStarted(errno) => {
                    return Err(self.describe_exec_failure(io::Error::from_raw_os_error(errno)));
                }
                _ => {}
            }
        };
        // A shell inside can't name this process group, so it can't give the terminal back.
        if let Some(terminal) = in_foreground
            && tcgetpgrp(terminal).is_ok_and(|group| test_kill_process_group(group).is_err())
        {
            let mask = signals::block_forwarded();
            let _ = tcsetpgrp(terminal, getpgrp());
            mask.restore();
        }
        notes.print_deferred(matches!(termination, Termination::Status(1..)));
        Ok(termination)
    }

    fn describe_exec_failure(&self, cause: io::Error) -> Error {
        let exit = Exit(if cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 });
        let error = Error::new(exit, format!("can't run {}: {cause}", self.program));
        match self.level {
            IsolationLevel::None => error,
            _ => error.help("if it or its interpreter lies outside the sandbox, add its folder to `[exec] readable`"),
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.channel.close();
        let _ = self.watchdog_channel.send(Message::Ready, None);
        let _ = rustix::io::retry_on_intr(|| waitpid(Some(self.watchdog), WaitOptions::empty()));
    }
}
