//! The status of each file in a watched directory, and the decision whether its content is new.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::error::ReadError;
use super::reader::ReadResult;
use super::root::{Entry, Stamp};
use crate::config::Config;
use crate::error::Result;
use crate::integrations::draft::scrub_and_truncate;
use crate::integrations::lookup::find_stored_id;
use crate::integrations::run::{PollBatch, Run};
use crate::store::inbound::{
    Document, DocumentContent, DocumentStamp, Fingerprint, InboundStore, LastContent, NewDocument, StateChange,
};

const MAX_REASON_CHARS: usize = 500;

/// Sorted by path.
pub fn list_documents(store: &dyn InboundStore, config: &Config, name: &str) -> Result<Vec<Document>> {
    find_stored_id(store, config, name, "folder")?.map_or(Ok(Vec::new()), |id| store.list_documents(id))
}

pub(super) struct Ledger<'a> {
    run: &'a Run<'a>,
    /// The stored paths that the walk hasn't visited, with their stamps.
    unvisited: HashMap<Vec<u8>, Option<DocumentStamp>>,
    /// The stored paths that the walk found changed, or that are masked.
    changed: HashSet<Vec<u8>>,
    /// Loaded before the first record changes.
    contents: Option<ContentIndex>,
}

#[derive(Default)]
struct ContentIndex {
    /// The path under which each content is `ingested`.
    ingested_paths: HashMap<Fingerprint, Vec<u8>>,
    /// What the directory held after the last run, and what this run has found.
    present: HashSet<Fingerprint>,
    /// What this run has marked as seen, committed or not.
    seen: HashSet<Fingerprint>,
    /// Only for the paths that this run writes.
    last_contents: HashMap<Vec<u8>, LastContent>,
}

impl<'a> Ledger<'a> {
    pub fn load(run: &'a Run) -> Result<Self> {
        let unvisited = run.store.list_document_stamps(run.record.integration, run.force)?.into_iter().collect();
        Ok(Self { run, unvisited, changed: HashSet::new(), contents: None })
    }

    /// Whether the file is unchanged since its record was written.
    pub fn is_current(&mut self, path: &Path, stamp: Stamp) -> bool {
        let Some((key, stored_stamp)) = self.unvisited.remove_entry(&*self.scrub_path(path)) else { return false };
        let is_current = stored_stamp == Some(stamp.to_bytes());
        // Different paths can be equal once scrubbed, so the record of a masked path may be rewritten regardless.
        if !is_current || key != path.as_os_str().as_bytes() {
            self.changed.insert(key);
        }
        is_current
    }

    /// Deletes the records of files that the walk didn't find, except in directories of `entries` that it couldn't read.
    pub fn delete_missing(&self, entries: &[Entry]) -> Result<()> {
        let unreadable = entries.iter().filter(|entry| matches!(entry.obstacle, Some(ReadError::Inaccessible(_))));
        let unreadable: HashSet<_> = unreadable.map(|entry| entry.path.as_path()).collect();
        let is_missing =
            |path: &&Vec<u8>| !Path::new(OsStr::from_bytes(path)).ancestors().any(|it| unreadable.contains(it));
        let missing: Vec<_> = self.unvisited.keys().filter(is_missing).cloned().collect();
        if missing.is_empty() {
            return Ok(());
        }
        self.run.commit_batch(|batch| {
            batch.changes.extend(missing.into_iter().map(|path| StateChange::DeleteDocument { path }));
            Ok(())
        })
    }

    pub fn record_results<'e>(&mut self, results: impl Iterator<Item = (&'e Entry, ReadResult)>) -> Result<()> {
        let mut contents = self.contents.take().map_or_else(|| self.load_contents(), Ok)?;
        self.run.commit_batch(|batch| {
            for (entry, result) in results {
                self.record_result(batch, &mut contents, entry, result)?;
            }
            Ok(())
        })?;
        self.contents = Some(contents);
        Ok(())
    }

    fn record_result(
        &self,
        batch: &mut PollBatch,
        contents: &mut ContentIndex,
        entry: &Entry,
        result: ReadResult,
    ) -> Result<()> {
        let path = self.scrub_path(&entry.path).into_owned();
        let stamp = Some(entry.stamp.to_bytes());
        let fingerprint = result.as_ref().ok().map(|(fingerprint, _)| *fingerprint);
        let previous = contents.last_contents.get(&path).copied();
        if let Some(LastContent::Known(previous)) = previous
            && contents.ingested_paths.get(&previous) == Some(&path)
        {
            contents.ingested_paths.remove(&previous);
        }
        let (status, stamp, reason) = match result {
            Ok((fingerprint, observation)) => {
                let (is_first, was_absent) = (contents.seen.insert(fingerprint), contents.present.insert(fingerprint));
                let is_new = match previous {
                    None => was_absent,
                    Some(LastContent::Unknown) => is_first && !self.run.has_seen(&fingerprint)?,
                    Some(LastContent::Known(previous)) => previous != fingerprint,
                };
                batch.mark_seen(fingerprint);
                contents.last_contents.insert(path.clone(), LastContent::Known(fingerprint));
                if is_new {
                    batch.item_count += 1;
                    batch.observations.push(observation);
                }
                match contents.ingested_paths.entry(fingerprint).or_insert_with(|| path.clone()) {
                    original if *original == path => ("ingested", stamp, None),
                    original => {
                        ("duplicate", stamp, Some(format!("same content as {}", String::from_utf8_lossy(original))))
                    }
                }
            }
            Err(ReadError::Rejected(reason)) => ("rejected", stamp, Some(reason)),
            Err(ReadError::Malformed(reason)) => ("failed", stamp, Some(reason)),
            Err(ReadError::Inaccessible(reason)) => ("failed", None, Some(reason)),
            Err(ReadError::StillWritten) => ("waiting", None, Some("still being written".into())),
        };
        let reason = reason.map(|reason| scrub_and_truncate(reason, MAX_REASON_CHARS, self.run.scrubber));
        let last_content = fingerprint.map(LastContent::Known).or(previous);
        batch.changes.push(StateChange::PutDocument(NewDocument {
            path,
            stamp,
            status,
            fingerprint,
            reason,
            last_content,
        }));
        Ok(())
    }

    fn load_contents(&self) -> Result<ContentIndex> {
        let mut contents = ContentIndex::default();
        self.run.store.scan_document_contents(self.run.record.integration, &mut |document| {
            let DocumentContent { path, last_content, is_ingested } = document;
            if self.changed.contains(path) {
                contents.last_contents.insert(path.to_vec(), last_content);
            }
            let LastContent::Known(fingerprint) = last_content else { return };
            contents.present.insert(fingerprint);
            if is_ingested && !self.unvisited.contains_key(path) {
                contents.ingested_paths.insert(fingerprint, path.to_vec());
            }
        })?;
        Ok(contents)
    }

    pub fn report_failures(&self) -> Result<()> {
        let count = self.run.store.count_failed_documents(self.run.record.integration)?;
        if count > 0 {
            let name = self.run.name;
            self.run
                .report_gap(format!("{count} of the files can't be read: see `muse documents {name} --status failed`"));
        }
        Ok(())
    }

    /// A file's name can hold a secret too.
    fn scrub_path<'p>(&self, path: &'p Path) -> Cow<'p, [u8]> {
        let mut key = Cow::Borrowed(path.as_os_str().as_bytes());
        if self.run.scrubber.finds(&key) {
            self.run.scrubber.scrub(key.to_mut());
        }
        key
    }
}
