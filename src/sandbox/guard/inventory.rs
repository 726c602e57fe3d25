//! Finds the git repositories and autorun files in the writable trees, before the run and after it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::PathBuf;

use super::autorun::is_autorun_name;
use super::files::grant_owner_access;
use crate::sandbox::git::is_object_store;
use crate::sandbox::untrusted_file::{FileStamp, get_stamp};
use crate::sandbox::walk::DirectoryIndex;

#[derive(Clone, Default)]
pub struct Inventory {
    /// Each directory that was listed. Without a stamp it must be listed again.
    directories: BTreeMap<PathBuf, Option<FileStamp>>,
    /// Hidden, dependency and build directories that existed before the run.
    excluded: BTreeSet<PathBuf>,
    /// Each `.git` entry, and each directory that may be a bare repository.
    pub git_entries: BTreeSet<PathBuf>,
    pub autorun_entries: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    BeforeRun,
    AfterRun,
}

/// The entries that a [`DirectoryIndex`] must retain for an inventory.
pub fn is_inventory_name(name: &OsStr) -> bool {
    name == ".git" || name == "HEAD" || is_autorun_name(name)
}

impl Inventory {
    pub fn collect(
        roots: impl Iterator<Item = PathBuf>,
        hidden: &BTreeSet<PathBuf>,
        index: &mut DirectoryIndex,
    ) -> Self {
        let mut inventory = Self { excluded: hidden.clone(), ..Self::default() };
        roots.for_each(|root| inventory.walk_tree(root, Phase::BeforeRun, index));
        inventory
    }

    /// Lists only the directories that have changed, and everything in those that are new.
    pub fn refresh(&mut self) {
        let mut index = DirectoryIndex::new(is_inventory_name);
        for (directory, stamp) in self.directories.clone() {
            if stamp.is_none() || get_stamp(&directory) != stamp {
                self.walk_tree(directory, Phase::AfterRun, &mut index);
            }
        }
    }

    fn walk_tree(&mut self, root: PathBuf, phase: Phase, index: &mut DirectoryIndex) {
        // A known directory's parent may have become a symlink that leads out of the writable trees.
        if phase == Phase::AfterRun && !root.canonicalize().is_ok_and(|real| real == root) {
            return;
        }
        let mut pending = vec![(root, false)];
        while let Some((directory, is_generated)) = pending.pop() {
            if phase == Phase::AfterRun {
                grant_owner_access(&directory, 0o500);
            }
            let listing = index.take_listing(&directory);
            for name in &listing.selected_names {
                if name == ".git" {
                    self.git_entries.insert(directory.join(name));
                } else if name == "HEAD" {
                    self.git_entries.insert(directory.clone());
                } else if !is_generated {
                    self.autorun_entries.insert(directory.join(name));
                }
            }
            for child in listing.subdirectories.iter().filter(|name| *name != ".git").map(|name| directory.join(name)) {
                if self.excluded.contains(&child) || self.directories.contains_key(&child) {
                    continue;
                }
                match is_generated || is_object_store(&child) || index.is_generated_directory(&child) {
                    true if phase == Phase::BeforeRun => drop(self.excluded.insert(child)),
                    is_generated => pending.push((child, is_generated)),
                }
            }
            self.directories.insert(directory, listing.stamp);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_refresh_finds_repositories_in_new_dependency_directories_only() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let create_all = |paths: &[&str]| paths.iter().for_each(|it| fs::create_dir_all(root.join(it)).unwrap());
        create_all(&["app/.git", "app/.husky", "node_modules/old/.git"]);
        let mut index = DirectoryIndex::new(is_inventory_name);
        let mut inventory = Inventory::collect([root.clone()].into_iter(), &BTreeSet::new(), &mut index);
        create_all(&["app/node_modules/new/.git", "app/node_modules/new/.husky"]);
        inventory.refresh();
        assert_eq!(inventory.git_entries, ["app/.git", "app/node_modules/new/.git"].map(|it| root.join(it)).into());
        assert_eq!(inventory.autorun_entries, [root.join("app/.husky")].into());
    }
}
