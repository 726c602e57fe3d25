//! What a run must undo, kept on disk so that a concurrent run can respect it and a later one can finish it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::autorun::AutorunStamps;
use super::config_copy::ConfigCopy;
use super::files::RawPath;
use super::snapshot::Snapshot;
use crate::sandbox::git::Git;
use crate::sandbox::untrusted_file::list_directory;

const JOURNAL_FILE: &str = "journal";
const MOUNTS_MARKER: &str = "mounted";

#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    /// The directories that the agent can write. Nothing outside them is ever changed.
    pub writable_roots: Vec<RawPath>,
    pub agent_home: Option<RawPath>,
    pub search_path: OsString,
    pub snapshots: BTreeMap<RawPath, Snapshot>,
    /// The real config files, in the order of their copies.
    pub copied_configs: Vec<RawPath>,
    /// By work tree, the paths whose skip-worktree bit muse has set.
    pub skipped_paths: BTreeMap<RawPath, BTreeSet<RawPath>>,
    /// Autorun files that a setting or a symlink names.
    pub referenced_paths: Vec<RawPath>,
    pub autorun_stamps: AutorunStamps,
}

impl Journal {
    pub fn is_writable(&self, canonical_path: &Path) -> bool {
        self.writable_roots.iter().chain(&self.agent_home).any(|root| canonical_path.starts_with(&**root))
    }

    pub fn overlaps_roots(&self, other: &Self) -> bool {
        let contains_root = |a: &Self, b: &Self| b.writable_roots.iter().any(|root| a.is_writable(root));
        contains_root(self, other) || contains_root(other, self)
    }

    pub fn find_snapshot(&self, git_directory: &Path, inode: u64) -> Option<&Snapshot> {
        let is_moved = |(path, snapshot): &(&RawPath, &Snapshot)| snapshot.inode == inode && !path.exists();
        self.snapshots.get(&RawPath::new(git_directory)).or_else(|| Some(self.snapshots.iter().find(is_moved)?.1))
    }
}

/// A journal with its directory.
pub struct Run {
    pub directory: PathBuf,
    pub journal: Journal,
    /// Locked for as long as any process of the run is alive.
    journal_file: File,
}

impl Run {
    pub fn create(runs_directory: &Path, journal: Journal) -> io::Result<Self> {
        let directory = tempfile::Builder::new().prefix("run-").tempdir_in(runs_directory)?.keep();
        let journal_file = File::create_new(directory.join(JOURNAL_FILE))?;
        journal_file.lock()?;
        Ok(Self { directory, journal, journal_file })
    }

    pub fn save_journal(&self) -> io::Result<()> {
        (&self.journal_file).write_all(&postcard::to_vec(&self.journal).map_err(io::Error::other)?)
    }

    /// The other runs that share a writable directory with this one.
    pub fn list_overlapping(&self) -> Vec<Self> {
        let open_run = |directory: PathBuf| {
            let journal_file = File::open(directory.join(JOURNAL_FILE)).ok()?;
            let journal = postcard::from_bytes(&fs::read(directory.join(JOURNAL_FILE)).ok()?).ok()?;
            Some(Self { directory, journal, journal_file })
        };
        let directories = self.directory.parent().into_iter().flat_map(list_directory).map(|entry| entry.path());
        let runs = directories.filter(|directory| *directory != self.directory).filter_map(open_run);
        runs.filter(|run| run.journal.overlaps_roots(&self.journal)).collect()
    }

    /// For a run from [`Run::list_overlapping`]: whether all its processes died before it was cleaned up.
    pub fn is_abandoned(&self) -> bool {
        self.journal_file.try_lock().is_ok()
    }

    pub fn record_mounts(&self) -> io::Result<()> {
        fs::write(self.directory.join(MOUNTS_MARKER), "")
    }

    pub fn has_mounts(&self) -> bool {
        self.directory.join(MOUNTS_MARKER).exists()
    }

    pub fn get_git(&self) -> Git<'_> {
        Git { search_path: &self.journal.search_path, scratch_directory: &self.directory }
    }

    pub fn list_config_copies(&self) -> impl Iterator<Item = ConfigCopy<'_>> {
        let configs = self.journal.copied_configs.iter().enumerate();
        configs.map(|(index, real)| ConfigCopy::new(real, &self.directory, index))
    }

    pub fn is_finished(&self) -> bool {
        !self.directory.join(JOURNAL_FILE).exists()
    }

    pub fn remove_directory(&self) {
        // The journal goes first, since the agent can make its config copies undeletable.
        let _ = fs::remove_file(self.directory.join(JOURNAL_FILE));
        let _ = fs::remove_dir_all(&self.directory);
    }
}

/// Serializes the start and the cleanup of all runs, until the file is dropped.
pub fn lock_runs(runs_directory: &Path) -> io::Result<File> {
    let lock = File::open(runs_directory)?;
    lock.lock().map(|()| lock)
}
