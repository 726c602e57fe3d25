//! Chooses the paths of a [`Layout`](super::Layout), in the order that keeps the agent's symlinks out of it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::agents::plan_agents;
use super::builder::LayoutBuilder;
use super::commands::CommandResolver;
use super::dotfiles::restore_symlinked_names;
use super::git_settings::copy_user_settings;
use super::layout::Access;
use super::pointer_ledger::PointerLedger;
use super::project::{allow_alternates, allow_project};
use super::toolchains::allow_toolchains;
use crate::config::Exec;
use crate::error::{Cause, Result};
use crate::fs::reject_symlinks;
use crate::sandbox::git::Repository;
use crate::sandbox::secret_detector::SecretDetector;

pub const SYSTEM_DIRECTORIES: [&str; 14] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/sys",
    "/snap",
    "/nix/store",
    "/gnu/store",
    "/run/current-system",
    "/home/linuxbrew/.linuxbrew",
];

/// What root could read in the system's directories.
const SYSTEM_SECRETS: [&str; 9] = [
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssl/private",
    "/etc/credstore",
    "/etc/ssh/ssh_host_rsa_key",
    "/etc/ssh/ssh_host_ecdsa_key",
    "/etc/ssh/ssh_host_ed25519_key",
];

pub struct LayoutInputs<'a> {
    /// Canonical.
    pub project: &'a Path,
    /// The repository that contains `project`.
    pub repository: Option<&'a Repository>,
    /// The agent's home directory, which persists between sessions.
    pub agent_home: PathBuf,
    /// State, keys and `file:` sources.
    pub private_paths: Vec<PathBuf>,
    /// For the record of writable directories. Shared by all projects, and out of every agent's reach.
    pub ledger_directory: PathBuf,
    pub exec: &'a Exec,
    pub program: &'a OsStr,
}

/// Adds everything except the files that the secret scan finds.
pub fn plan_layout(inputs: &LayoutInputs, detector: &SecretDetector) -> Result<LayoutBuilder> {
    let mut builder = LayoutBuilder::new(&inputs.agent_home)?;
    let mut ledger = PointerLedger::new(&inputs.ledger_directory);
    // Writable trees come first: they determine which symlinks the agent could have created.
    allow_project(&mut builder, inputs.project, inputs.repository, &inputs.exec.writable, &mut ledger)?;
    builder.allow_configured_paths(&inputs.exec.writable, Access::Write)?;
    builder.allow_configured_paths(&inputs.exec.readable, Access::Read)?;
    for directory in SYSTEM_DIRECTORIES {
        builder.allow_reading(Path::new(directory));
    }
    inputs.repository.iter().for_each(|repository| allow_alternates(&mut builder, repository, &mut ledger));
    ledger
        .record_writable_roots(builder.layout.list_writable_roots())
        .cause(|| format!("can't write to {}", inputs.ledger_directory.display()))?;
    restore_symlinked_names(&mut builder, &Vec::from_iter(inputs.exec.writable.iter().chain(&inputs.exec.readable)));
    allow_toolchains(&mut builder, detector);
    CommandResolver::new(&mut builder, detector).allow_search_path(inputs.program);
    copy_user_settings(&mut builder, detector);

    inputs.exec.hide.iter().try_for_each(|path| reject_symlinks(path))?;
    let is_root = rustix::process::geteuid().is_root();
    let system_secrets = SYSTEM_SECRETS.iter().filter(|_| is_root).map(Path::new);
    for path in inputs.private_paths.iter().chain(&inputs.exec.hide).map(PathBuf::as_path).chain(system_secrets) {
        builder.hide_path(path);
    }
    for path in inputs.exec.hide.iter().filter(|path| path.try_exists().is_ok_and(|exists| !exists)) {
        builder.layout.notes.push(format!("{} is in `hide` but doesn't exist", path.display()));
        builder.layout.hidden_once_created.push(path.clone());
    }
    plan_agents(&mut builder, inputs.exec, detector)?;
    Ok(builder)
}
