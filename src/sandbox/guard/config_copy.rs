//! The private copy of a git config file that the agent edits with namespaces, and its merge with the real file.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::files::overwrite_file;
use super::git_config::{GitConfig, Key};
use super::harmless::{PathCheck, partition_changes};
use crate::sandbox::git::Git;
use crate::sandbox::untrusted_file::read_file;

/// The subdirectory of a run's directory that is mounted into the sandbox.
pub const COPIES_DIRECTORY: &str = "copies";

pub struct ConfigCopy<'a> {
    pub real: &'a Path,
    pub copy: PathBuf,
    /// The real file as of the last merge.
    base: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MergePhase {
    DuringRun,
    /// No git of the agent's is running, so a lock file is stale.
    AfterRun,
}

impl<'a> ConfigCopy<'a> {
    pub fn new(real: &'a Path, run_directory: &Path, index: usize) -> Self {
        let copy = run_directory.join(COPIES_DIRECTORY).join(index.to_string());
        Self { real, copy, base: run_directory.join(format!("base-{index}")) }
    }

    pub fn get_git_directory(&self) -> &Path {
        self.real.parent().unwrap_or(self.real)
    }

    pub fn create_files(&self, contents: &[u8]) -> io::Result<()> {
        fs::write(&self.copy, contents).and_then(|()| fs::write(&self.base, contents))
    }

    /// Gives the real file the agent's harmless changes, and the copy the user's. Returns the keys that were held back.
    pub fn merge_changes(&self, git: Git, is_safe_path: PathCheck, phase: MergePhase) -> io::Result<BTreeSet<Key>> {
        let (base_bytes, copy_bytes, real_bytes) =
            (fs::read(&self.base)?, read_file(&self.copy)?, read_file(self.real)?);
        if copy_bytes == base_bytes && (real_bytes == base_bytes || phase == MergePhase::AfterRun) {
            return Ok(BTreeSet::new());
        }
        let base = GitConfig::parse(git, &base_bytes)?;
        let (copy, real) = (GitConfig::parse(git, &copy_bytes)?, GitConfig::parse(git, &real_bytes)?);
        let [mut harmless, held_back] = partition_changes(&base, &copy, is_safe_path);
        if phase == MergePhase::DuringRun {
            // It would activate `config.worktree` files that are only checked after the run.
            harmless.remove(b"extensions.worktreeconfig".as_slice());
            let users_keys = &base.list_changed_keys(&real) - &harmless;
            update_config(&self.copy, &copy_bytes, &copy.copy_values(git, &copy_bytes, &real, &users_keys)?, phase)?;
        }
        let merged = real.copy_values(git, &real_bytes, &copy, &harmless)?;
        update_config(self.real, &real_bytes, &merged, phase)?;
        fs::write(&self.base, merged)?;
        Ok(held_back)
    }
}

/// Writes `contents` under git's lock, provided that the file still holds `expected`.
fn update_config(path: &Path, expected: &[u8], contents: &[u8], phase: MergePhase) -> io::Result<()> {
    if expected == contents {
        return Ok(());
    }
    let lock_path = path.with_added_extension("lock");
    let is_locked = File::create_new(&lock_path).is_ok();
    let may_write = is_locked || phase == MergePhase::AfterRun;
    let result = match may_write && read_file(path).is_ok_and(|current| current == expected) {
        true => overwrite_file(path, contents),
        false => Err(io::Error::new(ErrorKind::WouldBlock, "another program is editing it")),
    };
    if is_locked {
        fs::remove_file(&lock_path)?;
    }
    result
}
