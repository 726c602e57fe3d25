//! Checks that the log holds exactly what was written to it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Take};
use std::ops::Range;
use std::path::Path;

use ring::digest;
use serde::{Deserialize, Serialize};

use super::compact::{CHECKPOINT_EVENT, Checkpoint};
use super::files;
use super::files::{Head, Link, Segment};
use super::line;
use super::line::Key;
use crate::error::{Cause, Result};
use crate::fs::LivenessLock;
use crate::vault::AppliedState;

/// Findings past this many are counted and not listed.
const MAX_LISTED: usize = 1000;

#[derive(Default, Serialize)]
pub struct Report {
    pub intact: bool,
    pub records: u64,
    /// Chains whose process ended them.
    pub closed: usize,
    pub running: usize,
    pub killed: usize,
    pub problem_count: usize,
    pub problems: Vec<Finding>,
    /// What a crash leaves behind: no sign of tampering.
    pub notes: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    pub kind: &'static str,
    /// `FILE:LINE`, where there is one.
    pub place: String,
    pub message: String,
}

#[derive(Deserialize)]
struct Record<'a> {
    event: &'a str,
    chain: &'a str,
    seq: u64,
    after: Option<Link>,
    from_file: Option<u64>,
    through_file: Option<u64>,
    checkpoint: Option<Box<Checkpoint>>,
}

/// An index into the segments, and a line number.
type Place = (usize, u64);

#[derive(Default)]
struct ChainState {
    next: u64,
    /// Numbers that were skipped, by the first of them.
    gaps: BTreeMap<u64, Gap>,
    closed: bool,
    last: Place,
}

impl ChainState {
    /// Moves past the sequence numbers in `range`, noting a gap before them. `false` if the chain is past their start.
    fn advance(&mut self, range: Range<u64>, from_file: Option<u64>, location: Place) -> bool {
        if range.start < self.next {
            return false;
        }
        if range.start > self.next {
            self.gaps.insert(self.next, Gap { end: range.start, place: location, from_file });
        }
        (self.next, self.last) = (range.end, location);
        true
    }
}

#[derive(Clone, Copy)]
struct Gap {
    end: u64,
    place: Place,
    /// The segment that the chain says it came from.
    from_file: Option<u64>,
}

struct Check {
    key: Key,
    segments: Vec<Segment>,
    report: Report,
    chains: HashMap<String, ChainState>,
    linked: HashSet<Link>,
    dangling: Vec<(Link, Place)>,
    /// Retention removed the segments up to this one.
    retired: u64,
    /// Of the records of a compacted segment, until its checkpoint is read.
    retained_digest: Option<digest::Context>,
}

pub fn verify(state_dir: &Path, applied: &AppliedState) -> Result<Report> {
    let run_check = || check(state_dir, Key::new(&applied.audit_key));
    // Retention can delete a compacted segment between the listing and its opening.
    let checked = files::unless_missing(run_check()).transpose().unwrap_or_else(run_check);
    checked.cause(|| format!("can't read the audit log in {}", files::folder(state_dir).display()))
}

fn check(state_dir: &Path, key: Key) -> io::Result<Report> {
    // Under the lock no chain begins, ends or changes file, so these lengths make a consistent picture.
    let head = Head::lock_to_read(state_dir)?;
    let folder = files::folder(state_dir);
    let segments = Segment::list(&folder)?;
    let open = |segment: &Segment| {
        let file = File::open(folder.join(&segment.name))?;
        let length = file.metadata()?.len();
        io::Result::Ok(file.take(length))
    };
    // Compacted segments are immutable and can outnumber the file descriptor limit, so they are opened one at a time.
    let contents = segments.iter().map(|segment| (!segment.is_compacted()).then(|| open(segment)).transpose());
    let contents = contents.collect::<io::Result<Vec<_>>>()?;
    let (last, alive) =
        (head.as_ref().and_then(|head| head.read(&key)), LivenessLock::list_live_names(&files::running(state_dir)));
    drop(head);

    let (report, chains, linked, dangling) = Default::default();
    let mut check = Check { key, segments, report, chains, linked, dangling, retired: 0, retained_digest: None };
    for (index, file) in contents.into_iter().enumerate() {
        match file {
            Some(file) => check.segment(index, file)?,
            None => check.check_compacted_segment(index, open(&check.segments[index])?)?,
        }
    }
    check.whole_files();
    check.links(last);
    check.chain_ends(&alive);
    Ok(Report { intact: check.report.problem_count == 0, ..check.report })
}

impl Check {
    fn segment(&mut self, index: usize, file: Take<File>) -> io::Result<()> {
        let is_cut = |text: &[u8]| serde_json::from_slice::<serde_json::Value>(text).is_err_and(|error| error.is_eof());
        let (mut file, mut bytes) = (BufReader::with_capacity(256 * 1024, file), Vec::new());
        for number in 1.. {
            if line::read(&mut file, &mut bytes)? == 0 {
                break;
            }
            let place = (index, number);
            let (fragment, text) = match line::split(&bytes) {
                (_, text) if !bytes.ends_with(b"\n") && is_cut(text) => (bytes.trim_ascii(), &[][..]),
                parts => parts,
            };
            match fragment {
                [] => {}
                _ if is_cut(fragment) => self.note("unfinished", place, "a write was cut short here".into()),
                _ => self.problem("edited", Some(place), "this line starts with something that muse didn't write"),
            }
            if !text.is_empty() {
                self.line(text, place);
            }
        }
        Ok(())
    }

    fn check_compacted_segment(&mut self, index: usize, file: Take<File>) -> io::Result<()> {
        self.retained_digest = Some(digest::Context::new(&digest::SHA256));
        self.segment(index, file)?;
        if self.retained_digest.take().is_some() {
            self.problem("removed", Some((index, 1)), "this compacted file has no `compacted` record at its end");
        }
        Ok(())
    }

    /// For a record with a valid `mac`. The checkpoint covers its order, in place of its `seq`.
    fn check_compacted_record(&mut self, record: Record, text: &[u8], location: Place) {
        let Some(mut retained_digest) = self.retained_digest.take() else {
            return self.problem("reordered", Some(location), "this record follows the file's `compacted` record");
        };
        self.report.records += 1;
        self.retired = self.retired.max(record.through_file.unwrap_or(0));
        let Some(checkpoint) = record.checkpoint.filter(|_| record.event == CHECKPOINT_EVENT) else {
            retained_digest.update(text);
            self.retained_digest = Some(retained_digest);
            return;
        };
        if hex::encode(retained_digest.finish()) != checkpoint.sha256 {
            self.problem("removed", Some(location), "records of this compacted file were removed, added or reordered");
        }
        if checkpoint.problem_count > 0 {
            let message = format!("{} edited, removed or reordered", some(checkpoint.problem_count, "record"));
            self.problem("edited", Some(location), format!("{message} before this file was compacted"));
        }
        for (id, range) in checkpoint.ranges {
            let chain = self.chains.entry(id).or_default();
            chain.closed |= range.is_closed;
            if !chain.advance(range.start..range.end, range.from_file, location) {
                self.problem(
                    "repeated",
                    Some(location),
                    "this file had copies of earlier records when it was compacted",
                );
            }
        }
        let unresolved_links = checkpoint.unresolved_links.into_iter().filter(|link| !self.linked.contains(link));
        self.dangling.extend(unresolved_links.map(|link| (link, location)));
        self.linked.extend(checkpoint.final_links);
    }

    fn line(&mut self, text: &[u8], place: Place) {
        let file = self.segments[place.0].number;
        let sealed = self.key.sealed(text, file);
        if !sealed {
            self.problem("edited", Some(place), "this record was edited, or wasn't written here with this vault's key");
        }
        let Ok(record) = serde_json::from_slice::<Record>(text) else { return };
        if self.segments[place.0].is_compacted() {
            if sealed {
                self.check_compacted_record(record, text, place);
            }
            return;
        }
        // An edited record that is in its place is not missing as well.
        if !sealed && self.chains.get(record.chain).map_or(0, |chain| chain.next) != record.seq {
            return;
        }
        self.report.records += 1;
        self.count(&record, place);
        if sealed {
            self.retired = self.retired.max(record.through_file.unwrap_or(0));
        }
        if matches!(record.event, "open" | "resume" | "close") {
            match record.after {
                Some(after) if !self.linked.contains(&after) => self.dangling.push((after, place)),
                Some(_) => {}
                None => self.problem("head", Some(place), "audit.head had been removed or edited before this record"),
            }
            self.linked.insert(Link { file, chain: record.chain.to_owned(), seq: record.seq });
        }
    }

    fn count(&mut self, record: &Record, place: Place) {
        let chain = match self.chains.get_mut(record.chain) {
            Some(chain) => chain,
            None => self.chains.entry(record.chain.to_owned()).or_default(),
        };
        chain.closed |= record.event == "close";
        if chain.advance(record.seq..record.seq + 1, record.from_file, place) {
            return;
        }
        let gap = chain.gaps.range(..=record.seq).next_back().filter(|(_, gap)| record.seq < gap.end);
        let Some((&start, &gap)) = gap else {
            return self.problem("repeated", Some(place), "this record is a copy of an earlier one");
        };
        chain.gaps.remove(&start);
        let rest = [(start, Gap { end: record.seq, ..gap }), (record.seq + 1, gap)];
        chain.gaps.extend(rest.into_iter().filter(|(start, gap)| *start < gap.end));
        self.problem("reordered", Some(place), "this record was written before one that precedes it");
    }

    fn whole_files(&mut self) {
        let mut expected = self.retired + 1;
        for index in 0..self.segments.len() {
            let number = self.segments[index].number;
            if number > expected {
                let message =
                    format!("{} removed before this one, and not by retention", some(number - expected, "file"));
                self.problem("removed", Some((index, 1)), message);
            }
            expected = expected.max(number + 1);
        }
    }

    fn links(&mut self, last: Option<Link>) {
        for (link, place) in std::mem::take(&mut self.dangling) {
            if self.linked.contains(&link) {
                self.problem("reordered", Some(place), "this record was written after one that follows it");
            } else if link.file > self.retired {
                let message = format!("record {} of chain {} came before this one, and is gone", link.seq, link.chain);
                self.problem("removed", Some(place), message);
            }
        }
        match last {
            Some(link) if link.file > 0 && !self.linked.contains(&link) => {
                let message =
                    format!("the end of the log is gone: it reached record {} of chain {}", link.seq, link.chain);
                self.problem("removed", None, message);
            }
            None if !self.segments.is_empty() => {
                self.problem("head", None, "audit.head was removed or edited, so the end of the log can't be checked");
            }
            _ => {}
        }
    }

    fn chain_ends(&mut self, alive: &[String]) {
        let mut chains: Vec<_> = self.chains.drain().collect();
        chains.sort_by_key(|(_, chain)| chain.last);
        for (id, chain) in chains {
            for (start, gap) in chain.gaps {
                if gap.from_file.is_none_or(|file| file > self.retired) {
                    let message =
                        format!("{} removed from chain {id} before this one", some(gap.end - start, "record"));
                    self.problem("removed", Some(gap.place), message);
                }
            }
            if chain.closed {
                self.report.closed += 1;
            } else if alive.contains(&id) {
                self.report.running += 1;
            } else {
                self.report.killed += 1;
                self.note("killed", chain.last, format!("chain {id} ends here without a closing record"));
            }
        }
    }

    fn problem(&mut self, kind: &'static str, place: Option<Place>, message: impl Into<String>) {
        self.report.problem_count += 1;
        if self.report.problems.len() < MAX_LISTED {
            let place = place.map(|place| self.name(place)).unwrap_or_default();
            self.report.problems.push(Finding { kind, place, message: message.into() });
        }
    }

    fn note(&mut self, kind: &'static str, place: Place, message: String) {
        if self.report.notes.len() < MAX_LISTED {
            self.report.notes.push(Finding { kind, place: self.name(place), message });
        }
    }

    fn name(&self, (index, line): Place) -> String {
        format!("{}:{line}", self.segments[index].name)
    }
}

fn some(count: u64, noun: &str) -> String {
    if count == 1 { format!("1 {noun} was") } else { format!("{count} {noun}s were") }
}
