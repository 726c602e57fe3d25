//! Taking over the state that a project left behind when it moved.

use std::fs;
use std::path::{Path, PathBuf};

use super::{KnownState, Project};
use crate::error::{Cause, Error, Result};

/// The state at `from`, which is a former project directory, its config file, or a state directory.
/// Without `from`, the one orphan that was applied from this very file.
pub fn find_former_state(project: &Project, from: Option<&Path>) -> Result<KnownState> {
    let mut states = project.home.list_states();
    states.retain(|state| state.state_dir != project.state_dir);
    states.extend(KnownState::at(&project.state_dir).filter(KnownState::is_orphan));
    if let Some(from) = from {
        let file = from.join(project.config_file.file_name().unwrap_or_default());
        let named = states.into_iter().find(|state| state.config_file == from || state.config_file == file);
        return named.or_else(|| KnownState::at(from)).ok_or_else(|| {
            Error::usage(format!("no state belongs to {}", from.display())).help("see `muse state list`")
        });
    }
    states.retain(|state| {
        state.is_orphan()
            && Project::from_state(state, &project.home, &project.catalog)
                .load_own_state()
                .is_ok_and(|applied| applied.matches_file(&project.config_file))
    });
    match <[_; 1]>::try_from(states) {
        Ok([only]) => Ok(only),
        Err(_) => Err(Error::usage("can't tell which state this project left behind")
            .help("find its old folder with `muse state list`, then run `muse state adopt OLD_FOLDER`")),
    }
}

/// Whether adopting `former` would displace a vault that `project` has made since.
pub fn would_displace_vault(project: &Project, former: &KnownState) -> bool {
    former.state_dir != project.state_dir && project.get_vault_path().exists()
}

/// Moves `former` to `project`, and its paths with it. Returns where a displaced state went.
pub fn adopt_state(project: &Project, former: &KnownState) -> Result<Option<PathBuf>> {
    let old = Project::from_state(former, &project.home, &project.catalog);
    let _lock = old.lock_vault()?;
    let mut applied = old.load_own_state()?;
    applied.move_to(&project.root);
    // The paths come first: after a crash the same command finds the state where it was, and finishes.
    old.write_state(&applied, &*old.reload_key()?)?;
    let mut displaced = None;
    if old.state_dir != project.state_dir {
        let rename = |from: &Path, to: &Path| {
            fs::rename(from, to).cause(|| format!("can't move {} to {}", from.display(), to.display()))
        };
        if project.get_vault_path().exists() || project.state_dir.join("vault.lock").exists() {
            let backup_directory =
                project.state_dir.with_added_extension(format!("before-{}", crate::secret::random_hex(4)));
            rename(&project.state_dir, &backup_directory)?;
            displaced = Some(backup_directory);
        }
        crate::fs::create_private_directory(crate::fs::get_parent_directory(&project.state_dir))?;
        rename(&old.state_dir, &project.state_dir)?;
    }
    project.write_label()?;
    Ok(displaced)
}
