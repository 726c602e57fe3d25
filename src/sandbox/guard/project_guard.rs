//! The life cycle of the guard: record before the run, merge git settings during it, clean up after it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::cleanup::finish_run;
use super::config_copy::{COPIES_DIRECTORY, MergePhase};
use super::configured_path::is_safe_path;
use super::files::RawPath;
use super::gitlinks::add_gitlinks;
use super::harmless::ConfiguredPath;
use super::inventory::{Inventory, is_inventory_name};
use super::journal::{Journal, Run, lock_runs};
use super::{baseline, tracked};
use crate::error::{Cause, Result};
use crate::sandbox::git::Git;
use crate::sandbox::level::IsolationLevel;
use crate::sandbox::paths::Layout;
use crate::sandbox::untrusted_file::get_stamp;
use crate::sandbox::walk::DirectoryIndex;

/// How often git settings are merged between the sandbox and the repository.
const MERGE_INTERVAL: Duration = Duration::from_millis(250);

pub struct GuardInputs<'a> {
    /// Canonical.
    pub project: &'a Path,
    /// Shared by all projects, and out of every agent's reach.
    pub runs_directory: PathBuf,
    /// The project's own, out of the agent's reach.
    pub cache_file: PathBuf,
    /// Leads to no program that the agent can write.
    pub search_path: OsString,
}

/// Cleans up when dropped, unless [`ProjectGuard::finish`] has.
pub struct ProjectGuard {
    run: Run,
    inventory: Inventory,
    runs_directory: PathBuf,
    cache_file: PathBuf,
}

impl ProjectGuard {
    /// Adds to `layout` the mounts that protect the repository.
    pub(in crate::sandbox) fn start(
        inputs: GuardInputs,
        layout: &mut Layout,
        mut index: DirectoryIndex,
    ) -> Result<Self> {
        let description = format!("can't record the repository's state in {}", inputs.runs_directory.display());
        let journal = Journal {
            writable_roots: layout.list_writable_roots().map(RawPath::new).collect(),
            agent_home: Some(RawPath::new(&layout.agent_home)),
            search_path: inputs.search_path,
            ..Journal::default()
        };
        let mut inventory = collect_inventory(&journal, &layout.hidden, &mut index);
        let git = Git { search_path: &journal.search_path, scratch_directory: &inputs.runs_directory };
        // A failure is reported after the run.
        add_gitlinks(git, &inputs.cache_file, &mut inventory.git_entries);
        let _lock = lock_runs(&inputs.runs_directory).cause(|| &description)?;
        let mut run = Run::create(&inputs.runs_directory, journal).cause(|| &description)?;
        let (abandoned, concurrent): (Vec<_>, Vec<_>) = run.list_overlapping().into_iter().partition(Run::is_abandoned);
        for other in abandoned {
            let mut index = DirectoryIndex::new(is_inventory_name);
            let mut inventory = collect_inventory(&other.journal, &layout.hidden, &mut index);
            add_gitlinks(other.get_git(), &other.directory.join("gitlinks"), &mut inventory.git_entries);
            let report = finish_run(&other, &inventory);
            layout.notes.extend(report.into_iter().map(|line| format!("after an interrupted run: {line}")));
        }
        baseline::record_git_directories(&mut run, &inventory, &concurrent);
        baseline::record_autorun_files(&mut run, &inventory);
        let prepared = baseline::plan_mounts(&mut run, layout, inputs.project).cause(|| &description).and_then(|()| {
            let index_error = || "can't tell git to skip the hidden files";
            baseline::plan_hidden_paths(&mut run, layout, &concurrent).cause(index_error)?;
            run.save_journal().cause(|| &description)?;
            let mut skipped = run.journal.skipped_paths.iter();
            skipped
                .try_for_each(|(tree, paths)| tracked::set_skip_worktree(run.get_git(), tree, paths, true))
                .cause(index_error)
        });
        if let Err(error) = prepared {
            finish_run(&run, &inventory);
            return Err(error);
        }
        layout.private_copies = Some(run.directory.join(COPIES_DIRECTORY));
        Ok(Self { run, inventory, runs_directory: inputs.runs_directory, cache_file: inputs.cache_file })
    }

    /// Calls `run_command`, and meanwhile keeps the agent's copies of the git settings in step with the real ones.
    pub fn supervise_command<T>(&self, level: IsolationLevel, run_command: impl FnOnce() -> Result<T>) -> Result<T> {
        if level != IsolationLevel::Namespaces || self.run.journal.snapshots.is_empty() {
            return run_command();
        }
        self.run.record_mounts().cause(|| format!("can't write to {}", self.run.directory.display()))?;
        std::thread::scope(|scope| {
            let (_running, stopped) = mpsc::channel::<()>();
            scope.spawn(move || {
                let mut merged_stamps = vec![[None; 2]; self.run.journal.copied_configs.len()];
                while stopped.recv_timeout(MERGE_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    for (copy, merged) in self.run.list_config_copies().zip(&mut merged_stamps) {
                        let stamps = [get_stamp(copy.real), get_stamp(&copy.copy)];
                        let is_safe_path = |path: ConfiguredPath| {
                            is_safe_path(path, copy.get_git_directory(), &self.run.journal, None)
                        };
                        let merge_copy =
                            || copy.merge_changes(self.run.get_git(), &is_safe_path, MergePhase::DuringRun);
                        let is_busy = |error: io::Error| error.kind() == ErrorKind::WouldBlock;
                        // Any other failure is reported by the last merge.
                        if stamps != *merged && !merge_copy().is_err_and(is_busy) {
                            *merged = stamps;
                        }
                    }
                }
            });
            run_command()
        })
    }

    /// Call it once every process in the sandbox has ended. Returns the lines that the user should read.
    pub fn finish(&self) -> Vec<String> {
        if self.run.is_finished() {
            return Vec::new();
        }
        let mut inventory = self.inventory.clone();
        inventory.refresh();
        let errors = add_gitlinks(self.run.get_git(), &self.cache_file, &mut inventory.git_entries);
        // The cleanup matters more than its lock.
        let _lock = lock_runs(&self.runs_directory);
        [errors, finish_run(&self.run, &inventory)].concat()
    }
}

impl Drop for ProjectGuard {
    fn drop(&mut self) {
        self.finish();
    }
}

fn collect_inventory(journal: &Journal, hidden: &BTreeSet<PathBuf>, index: &mut DirectoryIndex) -> Inventory {
    let roots = journal.writable_roots.iter().map(|root| root.to_path_buf());
    let mut inventory = Inventory::collect(roots.clone(), hidden, index);
    // The work tree of a project in a subdirectory is not writable, though its git directory is.
    let enclosing = roots.flat_map(|root| root.ancestors().map(|it| it.join(".git")).collect::<Vec<_>>());
    inventory.git_entries.extend(enclosing.filter(|entry| entry.exists()));
    inventory
}
