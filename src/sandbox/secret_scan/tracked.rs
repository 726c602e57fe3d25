//! Finds out whether git tracks a file in a directory that the scan would skip.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::context::ScanContext;
use crate::fs::create_private_directory;
use crate::sandbox::git::{Git, resolve_git_entry, run_index_command, split_records};

/// The paths in the index of each work tree, read on the first cache miss. `None` if git failed.
#[derive(Default)]
pub struct TrackedPaths(HashMap<PathBuf, Option<BTreeSet<PathBuf>>>);

impl TrackedPaths {
    /// A negative result is cached until the index changes, so an unchanged project starts no process.
    pub fn has_tracked_files(&mut self, context: &mut ScanContext, directory: &Path) -> bool {
        let Some(work_tree) = directory.ancestors().find(|ancestor| ancestor.join(".git").exists()) else {
            return false;
        };
        let index = resolve_git_entry(&work_tree.join(".git")).and_then(|it| it.join("index").metadata().ok());
        let Some(index) = index.filter(|index| index.is_file()) else { return false };
        let key = &context.settings.cache_key;
        let signature = key.sign_metadata(&index).map(|signature| key.sign((signature, directory)));
        if context.cache.confirm(signature) {
            return false;
        }
        let paths = self.0.entry(work_tree.into()).or_insert_with(|| list_tracked_paths(context, work_tree));
        let Some(paths) = paths else { return false };
        let prefix = directory.strip_prefix(work_tree).unwrap_or(directory);
        let is_tracked = paths.range(prefix.to_owned()..).next().is_some_and(|path| path.starts_with(prefix));
        context.cache.insert(signature.filter(|_| !is_tracked));
        is_tracked
    }
}

fn list_tracked_paths(context: &ScanContext, work_tree: &Path) -> Option<BTreeSet<PathBuf>> {
    let settings = context.settings;
    create_private_directory(&settings.cache_directory).ok()?;
    let git = Git { search_path: &settings.search_path, scratch_directory: &settings.cache_directory };
    let output = run_index_command(git, work_tree, ["ls-files", "-z"], b"").ok()?;
    Some(split_records(&output).map(|path| OsStr::from_bytes(path).into()).collect())
}
