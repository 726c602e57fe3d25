//! Rewrites an old segment without its reads and denials.
//!
//! The other lines are copied unchanged. A signed checkpoint follows them, with their digest and with what `verify`
//! needs from the removed lines, so compaction conceals no earlier tampering.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::Path;

use jiff::Timestamp;
use ring::digest;
use serde::{Deserialize, Serialize};

use super::files;
use super::files::{Link, Segment};
use super::line;
use super::line::Key;
use crate::config::Verdict;

pub const CHECKPOINT_EVENT: &str = "compacted";
/// Session events that change nothing at a service. An event that isn't listed is retained.
const REMOVABLE_EVENTS: [&str; 4] = ["observations", "ack", "repository.read", "read_metrics"];
const TEMPORARY_NAME: &str = "compaction.tmp";

#[derive(Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Of the retained records that have a valid `mac`, concatenated.
    pub sha256: String,
    /// Records that were edited, missing or out of order in the original segment.
    pub problem_count: u64,
    /// By chain id. Chains that open and close within the segment are omitted.
    pub ranges: BTreeMap<String, ChainRange>,
    /// Links that the segment refers to and doesn't contain.
    pub unresolved_links: Vec<Link>,
    /// The links that a later segment can refer to.
    pub final_links: Vec<Link>,
}

/// The records of one chain in the original segment.
#[derive(Serialize, Deserialize)]
pub struct ChainRange {
    pub start: u64,
    pub end: u64,
    pub from_file: Option<u64>,
    pub is_closed: bool,
}

#[derive(Deserialize)]
struct Record<'a> {
    time: &'a str,
    event: &'a str,
    chain: &'a str,
    seq: u64,
    class: Option<&'a str>,
    verdict: Option<Verdict>,
    request: Option<u64>,
    after: Option<Link>,
    from_file: Option<u64>,
}

#[derive(Default)]
struct Compactor {
    file_number: u64,
    checkpoint: Checkpoint,
    links: HashSet<Link>,
    /// Allowed writes, by chain id and `seq`.
    writes: HashSet<(String, u64)>,
    last_time: String,
    removed_count: u64,
}

/// Replaces `segment` with its compacted form, and returns the new size in bytes. The caller holds the head's lock.
pub fn compact_segment(directory: &Path, segment: &Segment, key: &Key) -> io::Result<u64> {
    let (source_path, temporary_path) = (directory.join(&segment.name), directory.join(TEMPORARY_NAME));
    let source = File::open(&source_path)?;
    let output = files::private().write(true).create(true).truncate(true).open(&temporary_path)?;
    copy_retained_records(&source, &output, segment.number, key)
        .inspect_err(|_| drop(fs::remove_file(&temporary_path)))?;
    // The age limit reads the modification time.
    output.set_modified(source.metadata()?.modified()?)?;
    output.sync_all()?;
    fs::rename(&temporary_path, directory.join(segment.to_compacted().name))?;
    File::open(directory)?.sync_all()?;
    fs::remove_file(source_path)?;
    Ok(output.metadata()?.len())
}

fn copy_retained_records(source: &File, output: &File, file_number: u64, key: &Key) -> io::Result<()> {
    let (mut source, mut output) = (BufReader::with_capacity(256 * 1024, source), BufWriter::new(output));
    let mut compactor = Compactor { file_number, last_time: Timestamp::now().to_string(), ..Compactor::default() };
    let (mut digest, mut bytes) = (digest::Context::new(&digest::SHA256), Vec::new());
    while line::read(&mut source, &mut bytes)? > 0 {
        let (fragment, text) = line::split(&bytes);
        if !key.sealed(text, file_number) {
            // An unterminated last line is an interrupted write, which `verify` classifies.
            compactor.checkpoint.problem_count += u64::from(!text.is_empty() && bytes.ends_with(b"\n"));
            output.write_all(&bytes)?;
        } else if serde_json::from_slice(text).is_ok_and(|record| compactor.track_record(record)) && fragment.is_empty()
        {
            compactor.removed_count += 1;
        } else {
            digest.update(text);
            [fragment, text, b"\n"].iter().try_for_each(|part| output.write_all(part))?;
        }
    }
    compactor.checkpoint.sha256 = hex::encode(digest.finish());
    output.write_all(&compactor.encode_checkpoint(key))?;
    output.flush()
}

impl Compactor {
    /// Adds `record` to the checkpoint, and returns whether it may be removed.
    fn track_record(&mut self, record: Record) -> bool {
        let Record { chain, seq, from_file, .. } = record;
        record.time.clone_into(&mut self.last_time);
        let empty_range = ChainRange { start: seq, end: seq, from_file, is_closed: false };
        let range = self.checkpoint.ranges.entry(chain.to_owned()).or_insert(empty_range);
        self.checkpoint.problem_count += u64::from(seq != range.end);
        range.end = range.end.max(seq + 1);
        range.is_closed |= record.event == "close";
        match record.event {
            "open" | "resume" | "close" => {
                self.track_link(Link { file: self.file_number, chain: chain.to_owned(), seq }, record.after);
                true
            }
            "request" if record.verdict == Some(Verdict::Allow) && record.class != Some("read") => {
                self.writes.insert((chain.to_owned(), seq));
                false
            }
            "request" => true,
            // A request in an earlier segment may be a write.
            "outcome" => record
                .request
                .is_some_and(|request| request >= range.start && !self.writes.contains(&(chain.to_owned(), request))),
            event => REMOVABLE_EVENTS.contains(&event),
        }
    }

    fn track_link(&mut self, link: Link, predecessor: Option<Link>) {
        let checkpoint = &mut self.checkpoint;
        checkpoint.final_links = vec![link.clone()];
        match predecessor {
            // After a crash between a link and the head's update, the next link refers to the predecessor again.
            Some(predecessor) if self.links.contains(&predecessor) => checkpoint.final_links.push(predecessor),
            Some(predecessor) => checkpoint.unresolved_links.push(predecessor),
            None => checkpoint.problem_count += 1,
        }
        self.links.insert(link);
    }

    /// The record has the time of the segment's last record, so that `muse audit` stays in chronological order.
    fn encode_checkpoint(mut self, key: &Key) -> Vec<u8> {
        self.checkpoint.ranges.retain(|_, range| range.start > 0 || !range.is_closed);
        let detail = format!("audit_max_mib removed {} older records, and retained every write", self.removed_count);
        let mut bytes = [line::START, self.last_time.as_bytes(), b"\""].concat();
        line::field(&mut bytes, "event", CHECKPOINT_EVENT);
        line::field(&mut bytes, "detail", detail);
        line::field(&mut bytes, "checkpoint", &self.checkpoint);
        line::field(&mut bytes, "chain", "");
        line::field(&mut bytes, "seq", 0);
        key.seal(&mut bytes, 0, self.file_number);
        bytes
    }
}
