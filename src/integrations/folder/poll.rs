//! One run over a watched directory.

use super::ledger::Ledger;
use super::reader::read_batch;
use super::root::Root;
use super::settle;
use crate::config::Folder;
use crate::error::Result;
use crate::integrations::run::Run;

pub(in crate::integrations) fn poll_directory(run: &Run, folder: &Folder) -> Result<()> {
    let root =
        Root::open(&folder.path, &run.project.list_private_paths(), &run.project.list_hidden_paths(run.applied))?;
    let mut ledger = Ledger::load(run)?;
    let mut changed = Vec::new();
    root.walk(run.deadline, |found| {
        if !ledger.is_current(found.path, found.stamp) {
            changed.push(found.to_entry());
        }
    })?;
    changed.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    settle::wait_for_writers(&folder.path, &mut changed);
    let mut done = 0;
    while done < changed.len() {
        run.report_progress(done, changed.len());
        let results = read_batch(&root, &changed[done..], run.scrubber, run.deadline);
        let entries = &changed[done..done + results.len()];
        ledger.record_results(entries.iter().zip(results))?;
        done += entries.len();
    }
    // Last, so that a rename is still recognized after a run that was interrupted.
    ledger.delete_missing(&changed)?;
    ledger.report_failures()
}
