//! The directories in which a project's agent works. With the user config, that is wherever `muse exec` runs.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::location;
use super::project::Project;
use crate::config::FILE_NAME;
use crate::error::Result;

/// Whether the user config `project` applies in `directory`, which has no `muse.toml` in or above it.
///
/// It doesn't where one was applied, or an agent could get all the user's accounts by deleting that file.
pub fn is_fallback_for(project: &Project, directory: &Path) -> bool {
    let has_vault = |directory: &Path| {
        let state_dir = project.home.states.as_ref().map(|it| location::default_state(it, &directory.join(FILE_NAME)));
        state_dir.is_some_and(|state_dir| state_dir.join(location::VAULT).exists())
    };
    project.exists() && !directory.ancestors().any(has_vault)
}

/// Makes a directory without a `muse.toml` known as one that an agent has written.
pub(super) fn record_workspace(project: &Project) -> Result<()> {
    let label = project.get_workspace_directory().join(location::LABEL);
    if !project.has_workspace() || label.exists() {
        return Ok(());
    }
    let _lock = crate::fs::lock_parent_directory(&label)?;
    crate::fs::replace(&label, project.root.as_os_str().as_bytes())
}
