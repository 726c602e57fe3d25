//! Decides what may be removed from the log, and when it is full.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;

use super::compact::compact_segment;
use super::files::Segment;
use super::line::Key;
use crate::config::Retention;

/// The size limit removes no record younger than this, so a flood can't hide a recent read.
const MIN_COMPACTION_AGE_SECONDS: i64 = 7 * 86_400;
/// Covers one batch of records past a segment's size, and the outcomes of the requests in it.
const MIN_RESERVE_BYTES: u64 = 128 * 1024;

/// `[retention]` in bytes and seconds. A segment holds a fixed share of each, which bounds the number of files.
#[derive(Clone, Copy)]
pub struct Limits {
    pub bytes: u64,
    seconds: i64,
}

pub struct Reclamation {
    /// The number of oldest segments that the caller must delete.
    pub expired_count: usize,
    /// Another segment would exceed the size limit, even without those.
    pub is_full: bool,
}

impl Limits {
    pub fn new(retention: &Retention) -> Self {
        let seconds = retention.audit.0.as_secs().try_into().unwrap_or(i64::MAX);
        Self { bytes: retention.audit_max_mib.max(1).saturating_mul(1 << 20), seconds }
    }

    fn segment_bytes(self) -> u64 {
        self.bytes / 64
    }

    fn segment_seconds(self) -> i64 {
        (self.seconds / 90).max(1)
    }

    pub fn has_room(self, segment: &Segment, size: u64, now: i64) -> bool {
        size < self.segment_bytes() && (now - segment.started).abs() <= self.segment_seconds()
    }

    /// Frees space for a new segment. Segments expire by age or by `prune_before`; the size limit only compacts them.
    pub fn reclaim_space(
        self,
        directory: &Path,
        segments: &[Segment],
        key: &Key,
        now: i64,
        prune_before: Option<Timestamp>,
    ) -> io::Result<Reclamation> {
        let files = segments.iter().map(|segment| fs::metadata(directory.join(&segment.name)));
        let files = files.collect::<io::Result<Vec<_>>>()?;
        let max_total = self.bytes - self.segment_bytes() - self.segment_bytes().max(MIN_RESERVE_BYTES);
        let mut total: u64 = files.iter().map(Metadata::len).sum();

        // A long idle period may be a clock that jumped ahead, so it counts in full only while space is needed.
        let max_idle_seconds = (7 * self.segment_seconds()).max(3600);
        let clamped_now = files.last().map_or(now, |newest| now.min(newest.mtime() + max_idle_seconds));
        let mut expired_count = 0;
        for file in &files {
            let age = if total > max_total { now } else { clamped_now } - file.mtime();
            let is_pruned = prune_before.is_some_and(|cutoff| {
                (file.mtime(), file.mtime_nsec()) < (cutoff.as_second(), cutoff.subsec_nanosecond().into())
            });
            if age <= self.seconds && !is_pruned {
                break;
            }
            total -= file.len();
            expired_count += 1;
        }

        // The newest segment stays writable, for the records that a full log still accepts.
        for (segment, file) in segments.iter().zip(&files).rev().skip(1).rev().skip(expired_count) {
            if total > max_total && !segment.is_compacted() && now - file.mtime() > MIN_COMPACTION_AGE_SECONDS {
                total = total - file.len() + compact_segment(directory, segment, key)?;
            }
        }
        Ok(Reclamation { expired_count, is_full: total > max_total })
    }
}
