//! What a back end implements.

use std::collections::BTreeSet;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;

use rustix::process::Pid;

use crate::error::{Cause, Error, Result};
use crate::process::fork::fork_process;
use crate::sandbox::channel::{Channel, Message};
use crate::sandbox::environment::Environment;
use crate::sandbox::info::SandboxInfo;
use crate::sandbox::network::ListenerTarget;

/// Enforces a `Spec`. The methods are called in this order, and each process has its own copy of `self`.
pub trait SandboxBackend {
    /// In the watchdog. Returns `None` in the new process.
    fn spawn_supervisor(&mut self) -> Result<Option<Pid>> {
        fork_process().cause(|| "can't start a process")
    }

    /// In the supervisor: binds the listeners, and sets up the file system with a writable `files_directory`.
    fn prepare_sandbox(&mut self, sockets: &SocketSender) -> Result<SandboxInfo>;

    /// In the supervisor: sets the environment variables that only this level needs.
    fn populate_environment(&self, _environment: &mut Environment) {}

    /// In the supervisor, once the session's files are written.
    fn seal_sandbox(&mut self) -> Result<()> {
        Ok(())
    }

    /// In the command's process, before `exec`. The descriptor is passed to [`Self::start_services`].
    fn restrict_process(&mut self) -> Result<Option<OwnedFd>>;

    /// In the supervisor, which forks no more and so may start threads.
    fn start_services(&mut self, _descriptor: Option<OwnedFd>) -> Result<()> {
        Ok(())
    }

    /// In the supervisor: when to call [`Self::handle_changes`].
    fn get_change_trigger(&self) -> ChangeTrigger<'_> {
        ChangeTrigger::Never
    }

    /// In the supervisor: follows changes that were made to files from outside the sandbox.
    fn handle_changes(&mut self) -> Result<()> {
        Ok(())
    }

    /// In the supervisor: hides the stored secrets that have appeared in `files`. An error kills the command.
    fn cover_secret_files(&mut self, _files: BTreeSet<PathBuf>) -> Result<()> {
        Err(Error::failed("this isolation level can't hide a file during the run"))
    }

    /// In the supervisor, once the command has ended.
    fn stop_watching(&mut self) {}
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum ChangeTrigger<'a> {
    Never,
    Readable(BorrowedFd<'a>),
    Polling,
}

/// Sends the sockets that the supervisor binds to muse, which serves them.
pub struct SocketSender<'a>(pub &'a Channel);

impl SocketSender<'_> {
    /// Binds `address` for the listener at `index` in `Network::listeners`, and returns the port.
    pub fn bind_listener(&self, index: usize, address: SocketAddr) -> Result<u16> {
        let bind_and_send = || {
            let listener = TcpListener::bind(address)?;
            self.send_socket(Message::Listener(index as i32), &listener)?;
            listener.local_addr().map(|bound| bound.port())
        };
        bind_and_send().cause(|| format!("can't listen on {address}"))
    }

    /// Returns the proxy's port.
    pub fn bind_proxy(&self) -> Result<u16> {
        self.bind_listener(ListenerTarget::PROXY_INDEX, ListenerTarget::ANY_PORT)
    }

    pub fn send_socket(&self, message: Message, socket: &impl AsFd) -> io::Result<()> {
        self.0.send(message, Some(socket.as_fd()))
    }
}
