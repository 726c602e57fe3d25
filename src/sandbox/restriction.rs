//! Restricts muse's own git to a repository that the agent may write.
//!
//! A symlink, `commondir` or `alternates` there could lead it to any other, and can appear after any check.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::git::find_repository;
use super::paths::SYSTEM_DIRECTORIES;
use crate::error::Result;

/// Every path in it is canonical.
pub struct FilesystemRestriction {
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
}

impl FilesystemRestriction {
    /// Opens `source` and the programs on `search_path` for reading, and `mirror` for writing.
    pub fn for_repository(source: &Path, mirror: &Path, search_path: &OsStr) -> Self {
        let programs = env::split_paths(search_path)
            .flat_map(|directory| [".", "../lib", "../lib64", "../libexec"].map(|part| directory.join(part)));
        let system = SYSTEM_DIRECTORIES.into_iter().chain(["/dev/urandom"]).map(PathBuf::from).chain(programs);
        let shared =
            find_repository(source).filter(|found| found.work_tree == source).map(|found| found.common_directory);
        Self {
            readable: system.flat_map(|path| path.canonicalize()).chain([source.to_owned()]).chain(shared).collect(),
            writable: [mirror, Path::new("/dev/null")].into_iter().flat_map(Path::canonicalize).collect(),
        }
    }

    /// Does `work` on a thread that, with all that it starts, can open nothing else.
    pub fn run_on_restricted_thread<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let run_restricted = || {
            // Elsewhere no agent is confined, so it has no need of git to read a file.
            #[cfg(target_os = "linux")]
            super::backend::restrict_thread(&self.readable, &self.writable)?;
            work()
        };
        std::thread::scope(|scope| {
            scope.spawn(run_restricted).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
