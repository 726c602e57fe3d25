//! Reads the log for people: requests joined with their outcomes, and events.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::files;
use super::files::{Segment, unless_missing};
use super::line;
use crate::config::Verdict;
use crate::error::{Cause, Result};
use crate::url::{Authority, HostPattern};

/// A request waits for its outcome behind at most this many later entries. After that the outcome is its own entry.
const WINDOW: usize = 10_000;
const CHUNK: u64 = 64 * 1024;

/// A request or an event. What doesn't apply to it is null.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    pub event: String,
    pub session: Option<String>,
    pub connector: Option<String>,
    pub method: Option<String>,
    pub host: Option<String>,
    pub path: Option<String>,
    pub operation: Option<String>,
    pub class: Option<String>,
    pub verdict: Option<Verdict>,
    pub reason: Option<String>,
    pub detail: Option<String>,
    pub status: Option<u16>,
    pub bytes: Option<u64>,
    pub elapsed_us: Option<u64>,
    pub scrubbed: Option<u64>,
    pub error: Option<String>,
    /// The number of requests or events that this entry stands for.
    #[serde(default = "get_default_count")]
    pub count: u64,
    /// In a coalesced entry, when the first of them occurred.
    pub first_time: Option<Timestamp>,
    pub chain: String,
    pub seq: u64,
    /// In an outcome, the `seq` of its request.
    #[serde(skip_serializing)]
    request: Option<u64>,
}

fn get_default_count() -> u64 {
    1
}

#[derive(Default)]
pub struct Filter {
    pub connector: Option<String>,
    pub verdict: Option<Verdict>,
    /// The start of a session's id.
    pub session: Option<String>,
    pub event: Option<String>,
    /// Without a port it matches every port.
    pub host: Option<HostPattern>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

/// Yields entries, oldest first. At the end of the log it yields `None`, and goes on if the log grows.
pub struct Reader {
    folder: PathBuf,
    filter: Filter,
    /// Text that a line must hold to pass the filter. Looking for it is much quicker than parsing.
    needles: Vec<Finder<'static>>,
    /// How far each segment has been read, by inode, so that a replaced file is read afresh.
    positions: HashMap<(u64, u64), u64>,
    unread: VecDeque<Segment>,
    current: Option<((u64, u64), BufReader<File>)>,
    line: Vec<u8>,
    queue: VecDeque<Entry>,
    /// How many entries have left the queue.
    yielded: usize,
    /// Allowed requests without an outcome, by chain and `seq`.
    awaited: HashMap<(String, u64), Awaited>,
}

enum Awaited {
    Queued { position: usize },
    Yielded(Box<Entry>),
}

impl Reader {
    /// Starts at the beginning of the log, or at the `last` so many entries that pass the filter.
    pub fn new(state_dir: &Path, filter: Filter, last: Option<usize>) -> Result<Self> {
        let wanted = [
            ("connector", filter.connector.as_deref()),
            ("verdict", filter.verdict.map(Verdict::as_str)),
            ("session", filter.session.as_deref()),
            ("event", filter.event.as_deref()),
        ];
        let needles = wanted.into_iter().filter_map(|(name, value)| {
            let mut needle = Vec::new();
            line::field(&mut needle, name, value?);
            needle.pop();
            Some(Finder::new(&needle).into_owned())
        });
        let mut reader = Self {
            folder: files::folder(state_dir),
            needles: needles
                .chain(filter.host.iter().map(|it| Finder::new(&it.host.to_string()).into_owned()))
                .collect(),
            filter,
            positions: HashMap::new(),
            unread: VecDeque::new(),
            current: None,
            line: Vec::new(),
            queue: VecDeque::new(),
            yielded: 0,
            awaited: HashMap::new(),
        };
        reader.skip_ahead(last).cause(|| reader.unreadable())?;
        Ok(reader)
    }

    fn unreadable(&self) -> String {
        format!("can't read the audit log in {}", self.folder.display())
    }

    fn skip_ahead(&mut self, mut last: Option<usize>) -> io::Result<()> {
        let mut next_started = Timestamp::MAX.as_second();
        for segment in Segment::list(&self.folder)?.iter().rev() {
            let Some(file) = unless_missing(File::open(self.folder.join(&segment.name)))? else { continue };
            let about = file.metadata()?;
            // A file's time is coarser than a record's, and on a network drive it is another machine's.
            let written = about.mtime().max(next_started) + 2;
            next_started = segment.started;
            let too_old = self.filter.since.is_some_and(|since| written < since.as_second());
            let position = match &mut last {
                _ if too_old => about.len(),
                Some(wanted) => self.count_back(&file, about.len(), wanted)?,
                None => 0,
            };
            self.positions.insert((segment.number, about.ino()), position);
        }
        Ok(())
    }

    /// Counts entries off `wanted` from the end of the file, and returns where the earliest of them starts.
    fn count_back(&self, file: &File, mut end: u64, wanted: &mut usize) -> io::Result<u64> {
        let mut length = CHUNK;
        while *wanted > 0 && end > 0 {
            let start = end.saturating_sub(length);
            let mut chunk = vec![0; (end - start) as usize];
            file.read_exact_at(&mut chunk, start)?;
            let line_starts = memchr::memrchr_iter(b'\n', &chunk).map(|at| at + 1).chain((start == 0).then_some(0));
            let mut line_end = chunk.len();
            for line_start in line_starts {
                *wanted -= usize::from(self.shown(&chunk[line_start..line_end]).is_some());
                line_end = line_start;
                if *wanted == 0 {
                    break;
                }
            }
            (length, end) = match line_end == chunk.len() {
                true if chunk.len() >= line::MAX_BYTES => (length, start),
                true => (length * 2, end),
                false => (CHUNK, start + line_end as u64),
            };
        }
        Ok(end)
    }

    fn shown(&self, line: &[u8]) -> Option<Entry> {
        if !self.needles.iter().all(|needle| needle.find(line).is_some()) {
            return None;
        }
        let (entry, filter) = (parse(line)?, &self.filter);
        let passes = !matches!(entry.event.as_str(), "open" | "resume" | "close" | "outcome")
            && filter.connector.as_ref().is_none_or(|name| entry.connector.as_ref() == Some(name))
            && filter.event.as_ref().is_none_or(|event| entry.event == *event)
            && filter.host.as_ref().is_none_or(|pattern| matches_host(pattern, &entry))
            && filter.since.is_none_or(|since| entry.time >= since)
            && filter.until.is_none_or(|until| entry.first_time.unwrap_or(entry.time) < until);
        passes.then_some(entry)
    }

    /// Reads a whole line into `self.line`. `false` at the end of the log.
    fn read_line(&mut self) -> io::Result<bool> {
        if self.current.is_none() && self.unread.is_empty() {
            self.unread = Segment::list(&self.folder)?.into();
        }
        loop {
            if let Some((key, file)) = &mut self.current {
                let length = line::read(file, &mut self.line)?;
                if self.line.ends_with(b"\n") {
                    *self.positions.entry(*key).or_default() += length;
                    return Ok(true);
                }
                self.current = None;
            }
            let Some(segment) = self.unread.pop_front() else { return Ok(false) };
            let Some(mut file) = unless_missing(File::open(self.folder.join(&segment.name)))? else {
                // It may have been compacted since the listing.
                if !segment.is_compacted() {
                    self.unread.push_front(segment.to_compacted());
                }
                continue;
            };
            let about = file.metadata()?;
            let key = (segment.number, about.ino());
            if segment.is_compacted() && !self.positions.contains_key(&key) {
                // Its records have been yielded already if the original was read.
                let is_read = self.positions.iter().any(|((number, _), offset)| *number == key.0 && *offset > 0);
                self.positions.insert(key, if is_read { about.len() } else { 0 });
            }
            let position = self.positions.entry(key).or_default();
            if *position > about.len() {
                *position = 0;
            }
            if *position < about.len() {
                file.seek(SeekFrom::Start(*position))?;
                self.current = Some((key, BufReader::with_capacity(CHUNK as usize, file)));
            }
        }
    }

    fn take_line(&mut self) {
        if line::is_outcome(&self.line) {
            if let Some(outcome) = (!self.awaited.is_empty()).then(|| parse(&self.line)).flatten() {
                self.join(outcome);
            }
        } else if let Some(entry) = self.shown(&self.line) {
            if entry.verdict == Some(Verdict::Allow) {
                let position = self.yielded + self.queue.len();
                self.awaited.insert((entry.chain.clone(), entry.seq), Awaited::Queued { position });
            }
            self.queue.push_back(entry);
        }
    }

    fn join(&mut self, outcome: Entry) {
        let position = match outcome.request.and_then(|request| self.awaited.remove(&(outcome.chain, request))) {
            Some(Awaited::Queued { position }) => position - self.yielded,
            Some(Awaited::Yielded(request)) => {
                self.queue.push_back(Entry { time: outcome.time, event: outcome.event, ..*request });
                self.queue.len() - 1
            }
            None => return,
        };
        let entry = &mut self.queue[position];
        (entry.status, entry.bytes, entry.elapsed_us) = (outcome.status, outcome.bytes, outcome.elapsed_us);
        (entry.scrubbed, entry.error) = (outcome.scrubbed, outcome.error);
    }

    /// The next entry. With `patient`, a request of the last second waits at the end of the log for its outcome.
    pub fn next(&mut self, patient: bool) -> Result<Option<Entry>> {
        let lacks_outcome = |entry: &Entry| entry.verdict == Some(Verdict::Allow) && entry.bytes.is_none();
        let mut at_end = false;
        while self.queue.front().is_none_or(lacks_outcome) && self.queue.len() <= WINDOW && !at_end {
            at_end = !self.read_line().cause(|| self.unreadable())?;
            if !at_end {
                self.take_line();
            }
        }
        let is_fresh = |entry: &Entry| Timestamp::now().duration_since(entry.time).as_secs() == 0;
        let Some(entry) = self.queue.pop_front_if(|entry| !(at_end && patient && is_fresh(entry))) else {
            return Ok(None);
        };
        self.yielded += 1;
        if lacks_outcome(&entry) {
            self.awaited.insert((entry.chain.clone(), entry.seq), Awaited::Yielded(Box::new(entry.clone())));
        }
        Ok(Some(entry))
    }
}

fn matches_host(pattern: &HostPattern, entry: &Entry) -> bool {
    let Some(Ok(Authority { host, port })) = entry.host.as_deref().map(str::parse) else { return false };
    // A record leaves out a default port.
    pattern.matches_host(&host)
        && pattern.port.is_none_or(|own| port.map_or(matches!(own, 443 | 80), |port| port == own))
}

fn parse(line: &[u8]) -> Option<Entry> {
    serde_json::from_slice(line::split(line).1).ok()
}
