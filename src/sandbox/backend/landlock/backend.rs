//! The steps of the `landlock` back end.

use std::collections::HashMap;
use std::fs;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use ::landlock::{
    ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated, RulesetError,
    Scope,
};
use rustix::thread::CapabilitySet;

use super::ruleset::{get_rights, grant_access, grant_standard_streams};
use crate::error::{Cause, Error, Result};
use crate::sandbox::backend::interface::{SandboxBackend, SocketSender};
use crate::sandbox::backend::linux::broker::{BrokerPolicy, SystemVObjects, start_landlock_broker};
use crate::sandbox::backend::linux::filter;
use crate::sandbox::backend::linux::syscalls::{DEVICES, check_result, drop_privileges, open_canonical};
use crate::sandbox::channel::Message;
use crate::sandbox::environment::Environment;
use crate::sandbox::info::SandboxInfo;
use crate::sandbox::level::IsolationLevel;
use crate::sandbox::network::{ListenerKind, ListenerTarget, is_stub_address};
use crate::sandbox::notes::NoteSender;
use crate::sandbox::paths::{Access, Layout};
use crate::sandbox::secret_scan::{describe_exposed_file, quote_path};
use crate::sandbox::spec::Spec;

/// The first that governs truncation.
const OLDEST_ABI: i64 = 3;
const ABI_WITH_PORTS: i64 = 4;
const ABI_WITH_SCOPES: i64 = 6;

/// Uses no more than this version of Landlock, to show how an older kernel behaves.
const ABI_CAP: &str = "MUSE_LANDLOCK_ABI";

pub struct Landlock<'a> {
    spec: &'a Spec<'a>,
    abi: i64,
    directory: PathBuf,
    ruleset: Option<RulesetCreated>,
    policy: Option<BrokerPolicy>,
    system_v: SystemVObjects,
}

impl<'a> Landlock<'a> {
    pub fn new(spec: &'a Spec, directory: PathBuf) -> Result<Self> {
        const ASK_VERSION: u32 = 1;
        // SAFETY: with this flag the call reads nothing.
        let abi = check_result(unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, ASK_VERSION) });
        let cap = std::env::var(ABI_CAP).ok().and_then(|cap| cap.parse().ok()).unwrap_or(i64::MAX);
        let abi = abi.cause(|| "this kernel has no Landlock")?.min(cap);
        if abi < OLDEST_ABI {
            return Err(Error::failed(format!(
                "this kernel's Landlock is version {abi}; Linux 6.2 or later is needed"
            )));
        }
        check_hidden_paths(spec.layout)?;
        Ok(Self { spec, abi, directory, ruleset: None, policy: None, system_v: SystemVObjects::default() })
    }

    fn create_ruleset(&self) -> Result<RulesetCreated, RulesetError> {
        let mut ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        ruleset = ruleset.handle_access(AccessFs::from_all(ABI::V3))?;
        if self.abi >= ABI_WITH_PORTS {
            // No port is granted: the broker binds and connects.
            ruleset = ruleset.handle_access(AccessNet::from_all(ABI::V4))?;
        }
        if self.abi >= ABI_WITH_SCOPES {
            ruleset = ruleset.scope(Scope::from_all(ABI::V6))?;
        }
        ruleset.create()
    }

    /// Landlock can only grant, so around a hidden path each neighbour is granted by itself.
    fn grant_around_hidden(&self, ruleset: &mut RulesetCreated, path: &Path, access: Access) -> Result<()> {
        let hidden = &self.spec.layout.hidden;
        // What has vanished or become a symlink is not granted.
        let Ok(file) = open_canonical(path) else { return Ok(()) };
        if !hidden.iter().any(|below| below.starts_with(path)) {
            return grant_access(ruleset, file, get_rights(access));
        }
        if !hidden.contains(path) {
            grant_access(ruleset, file, AccessFs::ReadDir.into())?;
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink())) {
                self.grant_around_hidden(ruleset, &entry.path(), access)?;
            }
        }
        Ok(())
    }
}

impl SandboxBackend for Landlock<'_> {
    fn prepare_sandbox(&mut self, sockets: &SocketSender) -> Result<SandboxInfo> {
        // The broker acts for the agent, so it must be able to do no more. Root in a container keeps what it needs to
        // work in a project that another user owns; Landlock binds it all the same.
        drop_privileges(CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER)?;
        let proxy_port = sockets.bind_proxy()?;
        let mut redirects = HashMap::from([((ListenerTarget::ANY_PORT.ip(), proxy_port).into(), proxy_port)]);
        let mut host_ports = Vec::new();
        for (index, (address, target)) in self.spec.network.listeners.iter().enumerate().skip(1) {
            match target {
                ListenerTarget::HostPort(port) => host_ports.push(*port),
                // Other users could connect to it too, so inspected names need the proxy and its password.
                ListenerTarget::Boundary(ListenerKind::Transparent(_)) if is_stub_address(address.ip()) => {}
                ListenerTarget::Boundary(_) => {
                    redirects.insert(*address, sockets.bind_listener(index, ListenerTarget::ANY_PORT)?);
                }
            }
        }
        let temporary = self.directory.join("tmp");
        fs::create_dir(&temporary).cause(|| format!("can't make {}", temporary.display()))?;
        let mut layout = self.spec.layout.clone();
        layout.trees.extend([(self.directory.clone(), Access::Read), (temporary.clone(), Access::Write)]);
        let has_hidden_path = |root: &Path| layout.hidden.iter().any(|it| it.starts_with(root) || root.starts_with(it));
        let roots = layout.trees.iter().filter(|(root, access)| **access == Access::Write && !has_hidden_path(root));
        let writable_roots = roots.map(|(root, _)| root.clone()).collect();
        let resolver_port = bind_resolver(sockets).cause(|| "can't start the resolver")?;
        let notes = NoteSender::new(sockets.0)?;
        self.policy = Some(BrokerPolicy { layout, writable_roots, redirects, host_ports, resolver_port, notes });
        Ok(SandboxInfo {
            level: IsolationLevel::Landlock,
            proxy_port,
            files_directory: self.directory.clone(),
            temporary_directory: temporary,
        })
    }

    fn populate_environment(&self, environment: &mut Environment) {
        // glibc then resolves names over TCP, which the broker redirects, and appends no search domain.
        environment.set("RES_OPTIONS", "use-vc");
        environment.set("LOCALDOMAIN", ".");
    }

    fn seal_sandbox(&mut self) -> Result<()> {
        let layout = &self.policy.as_ref().expect("`prepare_sandbox` came first").layout;
        let mut ruleset = self.create_ruleset().cause(|| "can't start Landlock")?;
        let devices = DEVICES.iter().chain(&["/dev/ptmx"]).map(|device| (Path::new(device), Access::Write));
        let trees = layout.trees.iter().map(|(path, access)| (path.as_path(), *access));
        for (path, access) in trees.chain(devices).chain([(Path::new("/proc"), Access::Read)]) {
            self.grant_around_hidden(&mut ruleset, path, access)?;
        }
        grant_standard_streams(&mut ruleset);
        self.ruleset = Some(ruleset);
        Ok(())
    }

    fn restrict_process(&mut self) -> Result<Option<OwnedFd>> {
        self.ruleset.take().expect("`seal_sandbox` came first").restrict_self().cause(|| "can't apply Landlock")?;
        filter::install_for_landlock(self.abi < ABI_WITH_SCOPES).map(Some)
    }

    fn start_services(&mut self, seccomp_listener: Option<OwnedFd>) -> Result<()> {
        let listener = seccomp_listener.ok_or_else(|| Error::failed("too many files are open"))?;
        start_landlock_broker(
            listener,
            self.policy.take().expect("`prepare_sandbox` came first"),
            self.system_v.clone(),
        )
    }

    fn stop_watching(&mut self) {
        self.system_v.remove_all();
    }
}

/// Returns the port.
fn bind_resolver(sockets: &SocketSender) -> std::io::Result<u16> {
    let listener = TcpListener::bind(ListenerTarget::ANY_PORT)?;
    sockets.send_socket(Message::Resolver, &listener)?;
    Ok(listener.local_addr()?.port())
}

/// Landlock can't deny a path inside a directory that it grants for writing.
fn check_hidden_paths(layout: &Layout) -> Result<()> {
    let is_exposed =
        |path: &&PathBuf| path.parent().and_then(|parent| layout.get_access(parent)) == Some(Access::Write);
    let (mut problems, mut remedies) = (Vec::new(), Vec::new());
    for path in layout.hidden.iter().filter(is_exposed) {
        let name = quote_path(path);
        if layout.secret_files.contains(path) {
            let (problem, remedy) = describe_exposed_file(path);
            problems.push(problem);
            remedies.push(remedy);
        } else {
            problems.push(format!("{name} must be hidden, but is in a writable directory"));
            remedies.push(format!("{name}: move it out of the project and of `[exec] writable`"));
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(Error::failed(problems.join("\n    ")).help(remedies.join("\n"))) }
}
