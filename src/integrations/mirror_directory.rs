//! The directory that holds an integration's git mirrors.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::{Cause, Result};
use crate::store::inbound::IntegrationId;

pub fn get_mirror_directory(state_dir: &Path, integration: IntegrationId) -> PathBuf {
    state_dir.join(format!("mirrors/{}", integration.0))
}

/// Succeeds if `directory` doesn't exist.
pub fn remove_directory(directory: &Path) -> Result<()> {
    match std::fs::remove_dir_all(directory) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        result => result.cause(|| format!("can't remove {}", directory.display())),
    }
}
