//! Maps an isolation level to its back end.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::interface::SandboxBackend;
use crate::error::{Cause, Result};
use crate::sandbox::level::IsolationLevel;
use crate::sandbox::spec::Spec;

/// Runs in muse, before any fork. Fails if this machine lacks what `level` needs.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn create_backend<'a>(
    level: IsolationLevel,
    spec: &'a Spec,
    directory: &mut SessionDirectory,
) -> Result<Box<dyn SandboxBackend + 'a>> {
    Ok(match level {
        #[cfg(target_os = "linux")]
        IsolationLevel::Namespaces => Box::new(super::namespaces::Namespaces::new(spec)),
        #[cfg(target_os = "linux")]
        IsolationLevel::Landlock => Box::new(super::landlock::Landlock::new(spec, directory.create_on_disk()?)?),
        #[cfg(not(target_os = "linux"))]
        IsolationLevel::Namespaces | IsolationLevel::Landlock => {
            return Err(crate::error::Error::failed("it needs Linux"));
        }
        IsolationLevel::None => Box::new(super::none::Unconfined::new(directory.create_on_disk()?)),
    })
}

/// A private temporary directory, for a back end that can't keep the session's files in memory.
///
/// The back end does not own it, because the watchdog drops its copy of the back end while the command runs.
#[derive(Default)]
pub struct SessionDirectory(Option<TempDir>);

impl SessionDirectory {
    /// Returns the canonical path.
    fn create_on_disk(&mut self) -> Result<PathBuf> {
        let parent = std::env::temp_dir();
        let mut builder = tempfile::Builder::new();
        builder.prefix("muse-").permissions(Permissions::from_mode(0o700));
        let created = parent.canonicalize().and_then(|parent| builder.tempdir_in(parent));
        let directory = created.cause(|| format!("can't make a folder in {}", parent.display()))?;
        Ok(self.0.insert(directory).path().to_owned())
    }

    pub fn get_path(&self) -> Option<&Path> {
        self.0.as_ref().map(TempDir::path)
    }
}
