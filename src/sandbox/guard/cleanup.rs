//! After the run: reverts executable git settings and hooks, and names the autorun files that changed.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::autorun::{collect_stamps, list_changes};
use super::config_copy::MergePhase;
use super::configured_path::is_safe_path;
use super::files::grant_owner_access;
use super::git_config::format_keys;
use super::harmless::ConfiguredPath;
use super::inventory::Inventory;
use super::journal::Run;
use super::snapshot::Restoration;
use super::tracked::{classify_hidden_paths, set_skip_worktree};
use crate::sandbox::git::find_git_directories;

const MAX_NAMED_FILES: usize = 200;

/// Returns the lines that the user should read. The caller holds the lock of all runs.
pub fn finish_run(run: &Run, inventory: &Inventory) -> Vec<String> {
    let mut report = Vec::new();
    restore_git_directories(run, inventory, &mut report);
    // Last, since a merged setting can activate a file that had to be restored first.
    for copy in run.list_config_copies().filter(|_| run.has_mounts()) {
        let is_safe_path =
            |path: ConfiguredPath| is_safe_path(path, copy.get_git_directory(), &run.journal, Some(inventory));
        let real = copy.real.display();
        match copy.merge_changes(run.get_git(), &is_safe_path, MergePhase::AfterRun) {
            Ok(keys) if keys.is_empty() => {}
            Ok(keys) => report.push(format!("discarded {} from {real}, which git could run", format_keys(&keys))),
            Err(error) => report.push(format!("discarded the agent's changes to {real}: {error}")),
        }
    }
    clear_skip_worktree(run, &mut report);
    name_autorun_changes(run, inventory, &mut report);
    run.remove_directory();
    report
}

fn restore_git_directories(run: &Run, inventory: &Inventory, report: &mut Vec<String>) {
    let journal = &run.journal;
    let enter_directory = |directory: &Path| {
        journal.is_writable(directory) && {
            grant_owner_access(directory, 0o500);
            true
        }
    };
    let recorded = || journal.snapshots.keys().map(|directory| directory.to_path_buf());
    let entries = inventory.git_entries.iter().cloned().chain(recorded());
    let mut directories = find_git_directories(entries, enter_directory);
    // Those that the agent has made invalid are restored too: repairing one must not activate anything.
    directories.extend(recorded().filter(|it| it.is_dir() && it.canonicalize().is_ok_and(|real| real == *it)));
    for directory in &directories {
        let baseline = journal.find_snapshot(directory, directory.metadata().map_or(0, |metadata| metadata.ino()));
        let is_safe_path = &|path: ConfiguredPath| is_safe_path(path, directory, journal, Some(inventory));
        let (git, has_mounts) = (run.get_git(), run.has_mounts());
        Restoration { directory, baseline, has_mounts, git, is_safe_path, report, backup_directory: None }
            .restore_directory();
    }
}

fn clear_skip_worktree(run: &Run, report: &mut Vec<String>) {
    for (work_tree, paths) in run.journal.skipped_paths.iter().filter(|(_, paths)| !paths.is_empty()) {
        let others = run.list_overlapping();
        let in_use: BTreeSet<_> =
            others.iter().filter_map(|it| it.journal.skipped_paths.get(work_tree)).flatten().collect();
        let unused: Vec<_> = paths.iter().filter(|path| !in_use.contains(path)).cloned().collect();
        // A commit that was checked out meanwhile may lack some of them.
        let cleared = classify_hidden_paths(run.get_git(), work_tree, &[]).and_then(|current| {
            let exposed =
                unused.iter().filter(|path| !current.skipped.contains(path)).map(|path| work_tree.join(&**path));
            report.extend(
                exposed.map(|it| format!("git stopped skipping {}; check that no commit emptied it", it.display())),
            );
            let still_skipped = unused.into_iter().filter(|path| current.skipped.contains(path)).collect();
            set_skip_worktree(run.get_git(), work_tree, &still_skipped, false)
        });
        if let Err(error) = cleared {
            report.push(format!(
                "git still skips the hidden files in {}: {error}; list them with `git ls-files -t | grep ^S`, and run \
                 `git update-index --no-skip-worktree` on each",
                work_tree.display()
            ));
        }
    }
}

fn name_autorun_changes(run: &Run, inventory: &Inventory, report: &mut Vec<String>) {
    let journal = &run.journal;
    let entries = inventory.autorun_entries.iter().map(PathBuf::as_path);
    let entries = entries.chain(journal.referenced_paths.iter().map(|path| &**path));
    let stamps = collect_stamps(entries, |path| journal.is_writable(path));
    let changes = list_changes(&journal.autorun_stamps, &stamps);
    let describe_change =
        |path: &&Path| format!("review {}: it changed, and other programs load it unasked", path.display());
    report.extend(changes.iter().take(MAX_NAMED_FILES).map(describe_change));
    if changes.len() > MAX_NAMED_FILES {
        report.push(format!("{} more such files changed, deeper in the project", changes.len() - MAX_NAMED_FILES));
    }
}
