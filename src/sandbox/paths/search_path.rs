//! Filters the `PATH` of programs that run outside the sandbox.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::layout::{Access, Layout};
use super::writable_record::WritableRecord;
use crate::sandbox::untrusted_file::list_directory;

/// `search_path` without the directories in which an agent of any project could have chosen `program`.
pub fn filter_search_path(layout: &Layout, search_path: &OsStr, program: &str) -> OsString {
    retain_protected_directories(layout, search_path, |directory| vec![directory.join(program)])
}

/// Like [`filter_search_path`] for every program, where no layout is planned.
///
/// `writable` adds canonical directories to those of the ledger in `states_directory`.
pub fn build_protected_search_path(states_directory: Option<&Path>, writable: Vec<PathBuf>) -> OsString {
    let layout = Layout {
        trees: writable.into_iter().map(|directory| (directory, Access::Write)).collect(),
        writable_record: WritableRecord::new(states_directory.map(crate::vault::get_ledger_directory)),
        ..Layout::default()
    };
    let list_programs = |directory: &Path| list_directory(directory).map(|entry| entry.path()).collect();
    retain_protected_directories(&layout, &env::var_os("PATH").unwrap_or_default(), list_programs)
}

fn retain_protected_directories(
    layout: &Layout,
    search_path: &OsStr,
    list_programs: impl Fn(&Path) -> Vec<PathBuf>,
) -> OsString {
    let is_writable = |program: &PathBuf| program.exists() && layout.can_redirect_or_write(program);
    let directories = env::split_paths(search_path).filter(|directory| {
        directory.is_absolute()
            && !layout.can_redirect_or_write(directory)
            && !list_programs(directory).iter().any(is_writable)
    });
    // An empty `PATH` would mean the working directory.
    env::join_paths(directories).ok().filter(|joined| !joined.is_empty()).unwrap_or_else(|| "/usr/bin:/bin".into())
}
