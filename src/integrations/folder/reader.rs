//! Reads changed files in parallel, and converts each to an observation.

use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use ring::digest::{SHA256, digest};
use serde_json::json;

use super::error::ReadError;
use super::root::{Entry, Root};
use crate::extract::{self, ExtractedText};
use crate::integrations::draft::{DEFAULT_SALIENCE, Draft, Scrubbed};
use crate::integrations::run::Deadline;
use crate::secret::Scrubber;
use crate::store::inbound::Fingerprint;

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_READERS: usize = 4;
/// A batch is committed at either limit, so a run that is cut short keeps most of its work.
const BATCH_FILES: usize = 1000;
const BATCH_TIME: Duration = Duration::from_secs(1);

pub type ReadResult = Result<(Fingerprint, Scrubbed), ReadError>;

/// Reads the first of `entries`, in parallel, and returns the results in order.
pub fn read_batch(root: &Root, entries: &[Entry], scrubber: &Scrubber, deadline: Deadline) -> Vec<ReadResult> {
    let entries = &entries[..entries.len().min(BATCH_FILES)];
    let (next, started) = (AtomicUsize::new(0), Instant::now());
    let reader = || {
        let mut results = Vec::new();
        while started.elapsed() < BATCH_TIME {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(entry) = entries.get(index) else { break };
            // Otherwise one such file would stop every poll for as long as it is there.
            let result = panic::catch_unwind(AssertUnwindSafe(|| read_document(root, entry, scrubber, deadline)));
            results.push((index, result.unwrap_or_else(|_| Err(ReadError::Malformed("it crashed the parser".into())))));
        }
        results
    };
    let readers = thread::available_parallelism().map_or(1, usize::from).min(MAX_READERS).min(entries.len());
    let mut results: Vec<_> = thread::scope(|scope| {
        let readers: Vec<_> = (0..readers).map(|_| scope.spawn(reader)).collect();
        readers.into_iter().flat_map(|reader| reader.join().expect("a reader catches its panics")).collect()
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

fn read_document(root: &Root, entry: &Entry, scrubber: &Scrubber, deadline: Deadline) -> ReadResult {
    let bytes = read_bytes(root, entry)?;
    let (media_type, ExtractedText { title, text }) = extract::extract_document(&bytes, deadline.at)?;
    let fingerprint: Fingerprint = digest(&SHA256, &bytes).as_ref().try_into().expect("SHA-256 has 32 bytes");
    let path = entry.path.to_string_lossy().into_owned();
    let draft = Draft {
        data: json!({ "path": path, "type": media_type, "bytes": bytes.len(), "characters": text.chars().count() })
            .to_string(),
        title: title.unwrap_or_else(|| path.clone()),
        text,
        reference: path,
        salience: DEFAULT_SALIENCE,
        fingerprint: hex::encode(fingerprint),
    };
    Ok((fingerprint, draft.scrub(scrubber).keep_only_excerpt()))
}

fn read_bytes(root: &Root, entry: &Entry) -> Result<Vec<u8>, ReadError> {
    let file = root.open_file(entry)?;
    let mut bytes = Vec::with_capacity(extract::PREFIX_BYTES as usize);
    (&file).take(extract::PREFIX_BYTES).read_to_end(&mut bytes)?;
    extract::check_prefix(&bytes)?;
    if entry.stamp.size > MAX_FILE_BYTES {
        return Err(ReadError::Rejected(format!("too large: over {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let rest = entry.stamp.size.saturating_sub(bytes.len() as u64);
    bytes.reserve(rest as usize);
    (&file).take(rest).read_to_end(&mut bytes)?;
    entry.confirm(&file)?;
    Ok(bytes)
}
