//! Before the run: records the git directories and autorun files, and chooses the mounts that protect them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::autorun::collect_stamps;
use super::config_copy::{COPIES_DIRECTORY, ConfigCopy};
use super::files::RawPath;
use super::git_config::GitConfig;
use super::inventory::Inventory;
use super::journal::Run;
use super::snapshot::{CONFIG_FILES, HOOKS, Snapshot};
use super::tracked::classify_hidden_paths;
use crate::sandbox::git::{
    contains_word, find_common_directory, find_git_directories, find_worktree_entry, resolve_git_entry,
};
use crate::sandbox::paths::{Layout, Replacement};
use crate::sandbox::untrusted_file::read_file;

/// Includes may form a cycle.
const MAX_INCLUDED_FILES: usize = 32;

/// `concurrent_runs` have agents that may already have changed these directories.
pub fn record_git_directories(run: &mut Run, inventory: &Inventory, concurrent_runs: &[Run]) {
    let entries = inventory.git_entries.iter().cloned();
    for directory in find_git_directories(entries, |directory| run.journal.is_writable(directory)) {
        let referenced = list_referenced_paths(run, inventory, &directory);
        let inside = referenced.iter().filter_map(|path| path.strip_prefix(&directory).ok());
        let mut snapshot =
            Snapshot::take(&directory, inside.filter(|path| !path.is_empty()).map(RawPath::new).collect());
        for other in concurrent_runs.iter().filter(|other| other.journal.is_writable(&directory)) {
            let earlier = other.journal.find_snapshot(&directory, snapshot.inode).cloned();
            let is_new_worktree = earlier.is_none() && find_common_directory(&directory).is_some();
            snapshot.inherit_entries(&earlier.unwrap_or_default(), other.has_mounts(), is_new_worktree);
        }
        let symlink_targets = snapshot.list_symlinks().filter_map(|path| directory.join(path).canonicalize().ok());
        let outside = referenced.into_iter().chain(symlink_targets).filter(|path| !path.starts_with(&directory));
        let attributes = directory.join("info/attributes");
        let watched: Vec<_> = outside.chain([attributes]).filter(|path| run.journal.is_writable(path)).collect();
        run.journal.referenced_paths.extend(watched.into_iter().map(RawPath::new));
        run.journal.snapshots.insert(RawPath::new(directory), snapshot);
    }
}

/// The config files that `git_directory` includes, and its `core.hooksPath`.
fn list_referenced_paths(run: &Run, inventory: &Inventory, git_directory: &Path) -> Vec<PathBuf> {
    let (mut referenced, mut pending) = (Vec::new(), CONFIG_FILES.map(|name| git_directory.join(name)).to_vec());
    while let Some(file) = pending.pop().filter(|_| referenced.len() < MAX_INCLUDED_FILES) {
        let contents = read_file(&file).unwrap_or_default();
        if !contains_word(&contents, "include") && !contains_word(&contents, "hookspath") {
            continue;
        }
        for (key, value) in GitConfig::parse(run.get_git(), &contents).unwrap_or_default().iter() {
            let value = Path::new(OsStr::from_bytes(value));
            if key == b"core.hookspath" && !value.is_empty() {
                // It is relative to each work tree, which need not be the parent of the git directory.
                let leads_here = |entry: &&PathBuf| resolve_git_entry(entry).is_some_and(|it| it == git_directory);
                let entries = inventory.git_entries.iter().filter(leads_here).map(PathBuf::as_path);
                let paths = entries.chain([git_directory]).map(|entry| normalize_path(&entry.with_file_name(value)));
                referenced.extend(paths.collect::<BTreeSet<_>>());
            } else if key.starts_with(b"include") && key.ends_with(b".path") {
                let included = normalize_path(&file.with_file_name(value));
                referenced.push(included.clone());
                pending.push(included);
            }
        }
    }
    referenced
}

/// Canonical as far as `path` exists.
fn normalize_path(path: &Path) -> PathBuf {
    crate::fs::resolve_real_path(Path::new("/"), path)
}

pub fn record_autorun_files(run: &mut Run, inventory: &Inventory) {
    let journal = &mut run.journal;
    let entries = inventory.autorun_entries.iter().map(PathBuf::as_path);
    let entries = entries.chain(journal.referenced_paths.iter().map(|path| &**path));
    journal.autorun_stamps = collect_stamps(entries, |path| journal.is_writable(path));
}

/// Covers the settings and hooks of the repositories that contain `project`, and of their submodules and worktrees.
///
/// Other repositories stay uncovered, because a mount would keep the agent from moving or deleting them.
pub fn plan_mounts(run: &mut Run, layout: &mut Layout, project: &Path) -> io::Result<()> {
    let entries = project.ancestors().map(|directory| directory.join(".git"));
    let directories = find_git_directories(entries, |directory| run.journal.is_writable(directory));
    fs::create_dir(run.directory.join(COPIES_DIRECTORY))?;
    for directory in directories {
        let Some(snapshot) = run.journal.snapshots.get_mut(&RawPath::new(&directory)) else { continue };
        let common = find_common_directory(&directory);
        let config = read_file(&common.as_ref().unwrap_or(&directory).join("config")).unwrap_or_default();
        // Only what exists can be mounted over. A read-only repository needs no cover.
        if common.is_none() {
            let _ = fs::create_dir(directory.join(HOOKS));
        }
        if contains_word(&config, "worktreeconfig") {
            let _ = File::create_new(directory.join("config.worktree"));
        }
        add_worktree_placeholder(layout, &directory);
        for name in CONFIG_FILES.into_iter().chain([HOOKS]) {
            let path = directory.join(name);
            if name == HOOKS && path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                layout.protected.insert(path);
            } else if let Ok(contents) = read_file(&path) {
                let copy = ConfigCopy::new(&path, &run.directory, run.journal.copied_configs.len());
                copy.create_files(&contents)?;
                layout.replaced.insert(path.clone(), Replacement::PrivateCopy(copy.copy));
                run.journal.copied_configs.push(RawPath::new(path));
            } else {
                continue;
            }
            if !snapshot.has_hard_links(&directory, name) {
                snapshot.mounted_paths.push(RawPath::new(name));
            }
        }
    }
    Ok(())
}

/// `git worktree prune` and `git gc` delete the HEAD and index of a linked worktree whose `.git` file they can't see.
fn add_worktree_placeholder(layout: &mut Layout, git_directory: &Path) {
    if let Some(entry) = find_worktree_entry(git_directory)
        && !entry.ancestors().any(|directory| layout.trees.contains_key(directory))
    {
        layout.symlinks.insert(entry, git_directory.into());
    }
}

/// Records the tracked paths among the hidden ones, and has git ignore the untracked ones inside the sandbox.
pub fn plan_hidden_paths(run: &mut Run, layout: &mut Layout, concurrent_runs: &[Run]) -> io::Result<()> {
    let mut by_work_tree = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for path in &layout.hidden {
        let work_tree = path.ancestors().skip(1).find(|directory| directory.join(".git").exists());
        if let Some((work_tree, Ok(relative))) = work_tree.map(|work_tree| (work_tree, path.strip_prefix(work_tree))) {
            by_work_tree.entry(work_tree.into()).or_default().push(relative.into());
        }
    }
    for (work_tree, hidden) in by_work_tree {
        let git_directory = resolve_git_entry(&work_tree.join(".git"));
        let Some(git_directory) = git_directory.filter(|it| run.journal.is_writable(it) && it.join("HEAD").exists())
        else {
            continue;
        };
        let paths = match classify_hidden_paths(run.get_git(), &work_tree, &hidden) {
            // Without git nothing gets committed.
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            result => result?,
        };
        if !paths.exclude_patterns.is_empty() {
            let info = find_common_directory(&git_directory).unwrap_or(git_directory).join("info");
            let exclude = info.join("exclude");
            if !info.is_symlink() {
                let _ = fs::create_dir_all(&info).and_then(|()| File::create_new(&exclude));
                let contents = read_file(&exclude).unwrap_or_default();
                layout.replaced.insert(exclude, Replacement::Contents([contents, paths.exclude_patterns].concat()));
            }
        }
        let key = RawPath::new(&work_tree);
        let set_by_muse = concurrent_runs.iter().filter_map(|other| other.journal.skipped_paths.get(&key)).flatten();
        let inherited = set_by_muse.filter(|path| paths.skipped.contains(path)).cloned();
        let skipped: BTreeSet<_> = inherited.chain(paths.tracked).collect();
        for path in hidden.iter().filter(|path| skipped.iter().any(|tracked| tracked.starts_with(path))) {
            let path = work_tree.join(path);
            if !layout.secret_files.contains(&path) {
                layout.notes.push(format!(
                    "git tracks {}: the agent can read its commits, and can't check out another version",
                    path.display()
                ));
            }
        }
        layout.has_skipped_paths |= !skipped.is_empty();
        run.journal.skipped_paths.insert(key, skipped);
    }
    Ok(())
}
