//! Decides whether a path in a git setting leads only to what the cleanup has checked.

use std::path::Path;

use super::harmless::ConfiguredPath;
use super::inventory::Inventory;
use super::journal::Journal;
use crate::fs::resolve_real_path;
use crate::sandbox::git::resolve_git_entry;

/// `inventory` is `None` during the run, when no repository of the agent's has been checked yet.
pub fn is_safe_path(
    path: ConfiguredPath,
    git_directory: &Path,
    journal: &Journal,
    inventory: Option<&Inventory>,
) -> bool {
    match path {
        // Only a submodule needs one, and its work tree points back.
        ConfiguredPath::WorkTree(value) => git_directory.join(value).canonicalize().is_ok_and(|work_tree| {
            let points_back = resolve_git_entry(&work_tree.join(".git")).is_some_and(|it| it == git_directory);
            points_back && journal.is_writable(&work_tree) && !git_directory.ends_with(".git")
        }),
        // These resolve differently in each process.
        ConfiguredPath::LocalRemote(value) if value.iter().any(|part| part == "proc" || part == "fd") => false,
        ConfiguredPath::LocalRemote(value) if value.as_os_str().as_encoded_bytes().starts_with(b"~") => false,
        // git resolves it in the work tree, which is not the parent of a submodule's or a separate git directory.
        ConfiguredPath::LocalRemote(value) if value.is_relative() && !is_in_work_tree(git_directory, journal) => {
            let directories = journal.writable_roots.iter().flat_map(|root| root.ancestors());
            let mut work_trees = directories.filter(|it| journal.is_writable(it) || it.join(".git").exists());
            value == "." || work_trees.all(|work_tree| is_remote_name(work_tree, value))
        }
        ConfiguredPath::LocalRemote(value) => {
            let written = git_directory.with_file_name("").join(value);
            let real = resolve_real_path(git_directory, &written);
            let is_checked = |inventory: &Inventory| {
                [real.join(".git"), real.clone()].iter().any(|it| inventory.git_entries.contains(it))
            };
            is_remote_name(&git_directory.with_file_name(""), value)
                || !journal.is_writable(&real)
                || inventory.is_some_and(is_checked)
        }
    }
}

/// Whether `git_directory` is the `.git` of its parent, and that is or contains a directory that the agent can write.
fn is_in_work_tree(git_directory: &Path, journal: &Journal) -> bool {
    let parent = git_directory.with_file_name("");
    let contains_root = || journal.writable_roots.iter().any(|it| it.starts_with(&parent) && **it != *git_directory);
    git_directory.ends_with(".git") && (journal.is_writable(&parent) || contains_root())
}

/// A name that is missing in `work_tree`, such as `origin`, is the name of a remote.
fn is_remote_name(work_tree: &Path, value: &Path) -> bool {
    let written = work_tree.join(value);
    let candidates = [written.with_added_extension("git"), written];
    value.iter().count() == 1 && candidates.iter().all(|it| it.symlink_metadata().is_err())
}
