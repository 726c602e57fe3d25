//! The paths and the proxy port that a back end has chosen.

use std::fs;
use std::path::PathBuf;

use super::level::IsolationLevel;
use crate::error::{Cause, Result};

/// A sandbox as the agent will see it.
pub struct SandboxInfo {
    pub level: IsolationLevel,
    pub proxy_port: u16,
    /// Holds the files that muse provides. The agent can't write to it.
    pub files_directory: PathBuf,
    pub temporary_directory: PathBuf,
}

impl SandboxInfo {
    /// Writes the file `name` in `files_directory`, and returns its path.
    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.files_directory.join(name);
        fs::write(&path, contents).cause(|| format!("can't write {}", path.display()))?;
        Ok(path)
    }
}
