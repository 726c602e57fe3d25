//! Tells a finished file from one that is still being written.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::error::ReadError;
use super::root::Entry;
use crate::store::inbound::get_time_ms;

/// How long a file must have been left alone.
const QUIET: Duration = Duration::from_secs(1);
/// A program that has held a file open for this long without writing is taken to have finished.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

/// Waits until every entry has had its quiet time, and holds back those that a program still has open.
/// One that changes meanwhile no longer matches its stamp when it is opened.
pub fn wait_for_writers(root: &Path, entries: &mut [Entry]) {
    let now_ns = get_time_ms().saturating_mul(1_000_000);
    // A time in the future, from another machine's clock, counts as now.
    let age = |then_ns: i64| Duration::from_nanos(now_ns.saturating_sub(then_ns).max(0) as u64);
    let is_recent = |entry: &&mut Entry| entry.obstacle.is_none() && age(entry.stamp.changed_ns) < LONGEST_PAUSE;
    let recent: Vec<_> = entries.iter_mut().filter(is_recent).collect();
    let Some(youngest) = recent.iter().map(|entry| age(entry.stamp.modified_ns)).min() else { return };
    std::thread::sleep(QUIET.saturating_sub(youngest));
    let open = open_for_writing(root);
    for entry in recent.into_iter().filter(|entry| open.contains(&entry.path)) {
        entry.obstacle = Some(ReadError::StillWritten);
    }
}

/// As far as `/proc` shows: for most users, their own programs.
fn open_for_writing(root: &Path) -> HashSet<PathBuf> {
    let list = |directory: PathBuf| fs::read_dir(directory).into_iter().flatten().flatten();
    let descriptors = list("/proc".into()).flat_map(|process| list(process.path().join("fd")));
    descriptors
        .filter_map(|descriptor| {
            let path = fs::read_link(descriptor.path()).ok()?.strip_prefix(root).ok()?.to_owned();
            // The link's own mode says how the file was opened.
            (!descriptor.metadata().ok()?.permissions().readonly()).then_some(path)
        })
        .collect()
}
