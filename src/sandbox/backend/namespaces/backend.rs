//! The steps of the `namespaces` back end.

use std::collections::BTreeSet;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::{fs, io};

use rustix::process::{DumpableBehavior, Gid, Pid, Uid, getegid, geteuid, set_dumpable_behavior};
use rustix::thread::CapabilitySet;

use super::covers::Covers;
use super::loopback::{build_hosts_file, configure_loopback};
use super::mounts;
use super::published::PublishedPorts;
use crate::error::{Cause, Result};
use crate::process::fork::check_single_threaded;
use crate::sandbox::backend::interface::{ChangeTrigger, SandboxBackend, SocketSender};
use crate::sandbox::backend::linux::broker::{WritableTrees, start_namespaces_broker};
use crate::sandbox::backend::linux::filter;
use crate::sandbox::backend::linux::syscalls::{check_result, drop_privileges};
use crate::sandbox::info::SandboxInfo;
use crate::sandbox::level::IsolationLevel;
use crate::sandbox::notes::NoteSender;
use crate::sandbox::spec::Spec;

pub struct Namespaces<'a> {
    spec: &'a Spec<'a>,
    user: Uid,
    group: Gid,
    /// Bound outside, and served by the supervisor from inside.
    published: PublishedPorts,
    notes: Option<NoteSender>,
    writable_trees: Option<WritableTrees>,
    covers: Option<Covers<'a>>,
}

impl<'a> Namespaces<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self {
            spec,
            user: geteuid(),
            group: getegid(),
            published: PublishedPorts::default(),
            notes: None,
            writable_trees: None,
            covers: None,
        }
    }

    fn write_id_maps(&self) -> io::Result<()> {
        // The maps of a process that is not dumpable belong to root. No agent is running yet.
        set_dumpable_behavior(DumpableBehavior::Dumpable)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{0} {0} 1", self.user.as_raw()))?;
        fs::write("/proc/self/gid_map", format!("{0} {0} 1", self.group.as_raw()))?;
        Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
    }
}

impl SandboxBackend for Namespaces<'_> {
    fn spawn_supervisor(&mut self) -> Result<Option<Pid>> {
        self.published = PublishedPorts::create_sockets(&self.spec.network.publish_ports)?;
        let flags = libc::CLONE_NEWUSER
            | libc::CLONE_NEWNS
            | libc::CLONE_NEWPID
            | libc::CLONE_NEWNET
            | libc::CLONE_NEWIPC
            | libc::SIGCHLD;
        // SAFETY: with no stack and no sharing this is `fork`, in a process that has just been found to have one thread.
        let clone = |()| check_result(unsafe { libc::syscall(libc::SYS_clone, flags, 0, 0, 0, 0) });
        let pid = check_single_threaded().and_then(clone).cause(|| "this machine forbids user namespaces")?;
        Ok(Pid::from_raw(pid as i32))
    }

    fn prepare_sandbox(&mut self, sockets: &SocketSender) -> Result<SandboxInfo> {
        self.write_id_maps().cause(|| "this machine restricts user namespaces")?;
        let proxy_port = configure_loopback(self.spec.network, sockets)?;
        self.notes = Some(NoteSender::new(sockets.0)?);
        self.writable_trees = Some(WritableTrees::open_all(self.spec.layout));
        mounts::replace_root(self.spec.layout, self.user.is_root(), &build_hosts_file())?;
        self.covers = Some(Covers::mount_all(self.spec)?);
        Ok(SandboxInfo {
            level: IsolationLevel::Namespaces,
            proxy_port,
            files_directory: mounts::FILES.into(),
            temporary_directory: "/tmp".into(),
        })
    }

    fn seal_sandbox(&mut self) -> Result<()> {
        mounts::seal_root(self.spec.layout)
    }

    fn restrict_process(&mut self) -> Result<Option<OwnedFd>> {
        drop_privileges(CapabilitySet::empty())?;
        // They refer to the machine's mounts, where `..` leaves the layout.
        self.writable_trees = None;
        filter::install_for_namespaces(!self.spec.network.publish_ports.is_empty())
    }

    fn start_services(&mut self, seccomp_listener: Option<OwnedFd>) -> Result<()> {
        let (notes, trees) = self.notes.take().zip(self.writable_trees.take()).expect("`prepare_sandbox` came first");
        let published = self.published.clone();
        if !self.spec.network.publish_ports.is_empty() {
            published.clone().start_polling(notes)?;
        }
        let on_bind = move |port| published.handle_bind(port);
        seccomp_listener.map_or(Ok(()), |listener| start_namespaces_broker(listener, trees, on_bind))
    }

    fn get_change_trigger(&self) -> ChangeTrigger<'_> {
        self.covers.as_ref().map_or(ChangeTrigger::Never, Covers::get_change_trigger)
    }

    fn handle_changes(&mut self) -> Result<()> {
        self.covers.as_mut().map_or(Ok(()), Covers::handle_changes)
    }

    fn cover_secret_files(&mut self, files: BTreeSet<PathBuf>) -> Result<()> {
        self.covers.as_mut().map_or(Ok(()), |covers| covers.cover_secret_files(files))
    }

    fn stop_watching(&mut self) {
        self.covers = None;
    }
}
