//! The `[egress]` entries that the last run lacked, which `muse allow` offers.

use std::fs;

use crate::config::AllowEntry;
use crate::error::{Cause, Result};
use crate::sentinel::consent::{ConsentAdmin, is_host_approval, list_allow_entries};
use crate::vault::Project;

const FILE_NAME: &str = "last-run.json";

pub(super) fn save_suggestions(project: &Project, entries: &[AllowEntry]) -> Result<()> {
    let path = project.state_dir.join(FILE_NAME);
    let entries: Vec<_> = entries.iter().filter(|entry| entry.is_egress() && entry.is_literal()).collect();
    if entries.is_empty() {
        // Usually there is no file.
        let _ = fs::remove_file(path);
        return Ok(());
    }
    let _lock = crate::fs::lock_parent_directory(&path)?;
    crate::fs::replace(&path, &serde_json::to_vec(&entries).cause(|| "can't encode the refused hosts")?)
}

/// Those of the last run and of the pending approvals, without the ones that are applied.
pub fn list_suggestions(project: &Project) -> Result<Vec<AllowEntry>> {
    let mut config = project.load_state()?.config;
    let saved = fs::read(project.state_dir.join(FILE_NAME)).unwrap_or_default();
    let mut entries: Vec<AllowEntry> = serde_json::from_slice(&saved).unwrap_or_default();
    let pending = ConsentAdmin::new(project).list_pending_approvals()?;
    entries.extend(pending.iter().filter(|it| is_host_approval(it)).filter_map(list_allow_entries).flatten());
    entries.retain(|entry| entry.insert_into(&mut config).unwrap_or(false));
    Ok(entries)
}
