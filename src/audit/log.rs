//! The log's write interface.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use jiff::Timestamp;

use super::chain::{Admission, AppendError, Chain};
use super::coalesce::{Coalescer, Fields, Grouping};
use super::files::{self, Segment};
use super::line::Draft;
use super::record::{MAX_COMMAND_DETAIL_BYTES, MAX_NAME_BYTES, MAX_TEXT_BYTES, Outcome, Request, build_event_fields};
use super::truncate::truncate_field;
use super::writer::{SharedAppendResult, Writer, run_counter_flusher};
use crate::config::Retention;
use crate::error::{Error, Result};
use crate::sync::lock;
use crate::vault::AppliedState;

/// Records are written without waiting for a commit or a flush once they take this many bytes.
const MAX_BUFFERED_BYTES: usize = 64 * 1024;

/// One process's handle on the log. It touches no file before its first record.
pub struct Log {
    directory: PathBuf,
    writer: Arc<Mutex<Writer>>,
    sync_state: Mutex<SyncState>,
}

/// A record that is not in the kernel before [`Log::commit`].
#[must_use]
pub struct Staged {
    index: usize,
    written: SharedAppendResult,
}

/// How far the chain is known to be on disk, or known not to be, in records.
#[derive(Default)]
struct SyncState {
    synced: u64,
    failed: u64,
}

impl Log {
    pub fn new(state_dir: &Path, applied: &AppliedState, session: &str) -> Log {
        let writer = Writer::new(session, Chain::new(state_dir, applied));
        Log { directory: files::folder(state_dir), writer: Arc::new(Mutex::new(writer)), sync_state: Mutex::default() }
    }

    /// Stages an allowed request, which is never coalesced.
    pub fn stage_request(&self, record: &Request) -> Staged {
        let values = record.to_values();
        self.stage("request", |draft| values.iter().for_each(|(name, value)| _ = draft.value(name, value)))
    }

    /// Records or counts a request that won't be sent.
    pub fn record_denial(&self, record: &Request) -> Result<()> {
        let grouping = Grouping::ByFields(&["connector", "class", "verdict"]);
        self.record_or_count(Fields::new("request", record.to_values()), grouping)
    }

    /// The record is in the kernel when this returns, with all that were staged. The number is for [`Log::outcome`].
    pub fn commit(&self, staged: Staged) -> Result<u64> {
        let mut writer = self.lock_writer();
        if staged.written.get().is_none() {
            writer.append();
        }
        match staged.written.get().expect("appending settles what is awaited") {
            Ok(first) => Ok(first + staged.index as u64),
            Err(AppendError::Io(cause)) => Err(self.build_write_error(cause)),
            Err(AppendError::Full { max_mib }) => Err(Error::failed(format!(
                "the audit log is full (`[retention] audit_max_mib = {max_mib}`), and no record is old enough to remove"
            ))
            .help(
                "the user raises `audit_max_mib` in muse.toml and runs `muse apply`, \
                 or reviews `muse audit` and runs `muse audit prune --before TIME`",
            )),
        }
    }

    /// Records an event of the session. Only duplicates are coalesced.
    pub fn record_event(&self, kind: &str, connector: &str, detail: &str) -> Result<()> {
        self.record_or_count(build_event_fields(kind, connector, detail, MAX_TEXT_BYTES), Grouping::Duplicates)
    }

    /// Records or counts an operation of the session that was refused.
    pub fn record_denied_event(&self, kind: &str, connector: &str, detail: &str) -> Result<()> {
        let mut fields = build_event_fields(kind, connector, detail, MAX_TEXT_BYTES);
        fields.values.push(("reason", "refused".into()));
        self.record_or_count(fields, Grouping::ByFields(&[]))
    }

    /// Buffered until the next record or [`Log::flush`].
    pub fn record_outcome(&self, request: u64, outcome: &Outcome) {
        let mut writer = self.lock_writer();
        let (before, draft) = (writer.draft.count(), &mut writer.draft);
        draft.begin("outcome").value("request", request).value("status", outcome.status);
        draft.value("bytes", outcome.bytes).value("elapsed_us", outcome.elapsed.as_micros() as u64);
        draft.value("scrubbed", outcome.scrubbed);
        if let Some(error) = outcome.error {
            draft.value("error", truncate_field(error, MAX_NAME_BYTES));
        }
        if draft.size() > MAX_BUFFERED_BYTES {
            writer.append();
            writer.draft.truncate(before);
        }
    }

    /// Outcomes that can't be written stay buffered, and the next request reports why.
    pub fn flush(&self) {
        let mut writer = self.lock_writer();
        if writer.draft.size() > 0 {
            writer.append();
        }
    }

    /// Returns once everything written so far is on disk. Concurrent callers share one `fsync`.
    pub fn sync(&self) -> Result<()> {
        let written = self.lock_writer().chain.written();
        self.sync_records(written)
    }

    /// Whether the first `record_count` records are known to be on disk. It never waits.
    pub fn has_synced(&self, record_count: u64) -> bool {
        self.sync_state
            .try_lock()
            .is_ok_and(|sync_state| sync_state.failed < record_count && record_count <= sync_state.synced)
    }

    /// [`Log::sync`] for the first `record_count` records.
    pub fn sync_records(&self, record_count: u64) -> Result<()> {
        let mut sync_state = lock(&self.sync_state);
        // The kernel reports a failed write-back once, so trying again would succeed with the records lost.
        if record_count > 0 && record_count <= sync_state.failed {
            return Err(self.build_write_error("the disk refused it"));
        }
        if record_count <= sync_state.synced {
            return Ok(());
        }
        let unsynced = self.lock_writer().chain.unsynced();
        match unsynced.sync() {
            Ok(()) => sync_state.synced = unsynced.written,
            Err(cause) => {
                sync_state.failed = self.lock_writer().chain.written();
                return Err(self.build_write_error(cause));
            }
        }
        Ok(())
    }

    /// Follows a newly applied `[retention]`.
    pub fn set_retention(&self, retention: &Retention) {
        self.lock_writer().chain.retain(retention);
    }

    /// Ends the chain; later records are refused. A chain that can't be ended reads as that of a killed process.
    pub fn close(&self) {
        self.flush();
        let mut writer = self.lock_writer();
        writer.flush_counters(Admission::Reserved);
        writer.coalescer = Coalescer::new();
        let _ = writer.chain.close();
    }

    /// Deletes the segments that were last written before `cutoff`, and returns their number.
    pub(super) fn prune_before(&self, cutoff: Timestamp) -> Result<usize> {
        let list_segments = || Segment::list(&self.directory).map_err(|cause| self.build_write_error(cause));
        let original_segments = list_segments()?;
        self.lock_writer().chain.prune_before = Some(cutoff);
        self.record_command("prune", "", &format!("files last written before {cutoff}"))?;
        let oldest_number = list_segments()?.first().map_or(u64::MAX, |segment| segment.number);
        Ok(original_segments.partition_point(|segment| segment.number < oldest_number))
    }

    pub(super) fn record_command(&self, kind: &str, connector: &str, detail: &str) -> Result<()> {
        self.lock_writer().admission = Admission::Reserved;
        self.write_fields(&build_event_fields(kind, connector, detail, MAX_COMMAND_DETAIL_BYTES))?;
        self.close();
        self.sync()
    }

    fn record_or_count(&self, fields: Fields, grouping: Grouping) -> Result<()> {
        let mut writer = self.lock_writer();
        // While the log is full the write below fails, and its error tells the caller what to do.
        if !writer.chain.is_full() && writer.coalescer.try_count(&fields, grouping) {
            if !writer.is_counter_flush_scheduled {
                let shared_writer = Arc::downgrade(&self.writer);
                let thread = std::thread::Builder::new().spawn(move || run_counter_flusher(&shared_writer));
                writer.is_counter_flush_scheduled = thread.is_ok();
            }
            return Ok(());
        }
        drop(writer);
        self.write_fields(&fields)?;
        self.lock_writer().coalescer.charge_record(fields, grouping);
        Ok(())
    }

    fn write_fields(&self, fields: &Fields) -> Result<()> {
        self.commit(self.stage(&fields.event, |draft| fields.write_values(draft))).map(drop)
    }

    fn stage(&self, event: &str, fill: impl FnOnce(&mut Draft)) -> Staged {
        let mut writer = self.lock_writer();
        // The size limit is checked once for each append, so a batch must be bounded.
        if writer.draft.size() > MAX_BUFFERED_BYTES {
            writer.append();
        }
        let Writer { session, draft, pending_result, .. } = &mut *writer;
        let index = draft.count();
        fill(draft.begin(event).value("session", session));
        Staged { index, written: pending_result.get_or_insert_default().clone() }
    }

    fn lock_writer(&self) -> MutexGuard<'_, Writer> {
        lock(&self.writer)
    }

    fn build_write_error(&self, cause: impl std::fmt::Display) -> Error {
        Error::failed(format!("can't write the audit log in {}: {cause}", self.directory.display()))
            .help("muse does nothing that it can't record; free some space there, or restore the permissions")
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.close();
    }
}
