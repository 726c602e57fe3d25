//! The log's files: numbered segments and the head.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::line;
use super::line::Key;

const NAME_TIME: &str = "%Y%m%dT%H%M%SZ";
/// Outside `*.jsonl`, so that a log collector doesn't ingest the retained records twice.
const COMPACTED_SUFFIX: &str = ".compacted";
/// The head is overwritten in place, at this length, so that a full disk can't stop it.
const HEAD_LENGTH: usize = 256;

pub fn folder(state_dir: &Path) -> PathBuf {
    state_dir.join("audit")
}

/// Where each chain whose process is alive has its mark.
pub fn running(state_dir: &Path) -> PathBuf {
    state_dir.join("audit.running")
}

pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// One file of the log. Its number gives the order, whatever the clock did.
#[derive(Clone)]
pub struct Segment {
    pub number: u64,
    /// In seconds since 1970.
    pub started: i64,
    pub name: String,
}

impl Segment {
    pub fn new(number: u64, now: Timestamp) -> Self {
        Self { number, started: now.as_second(), name: format!("{number:08}-{}.jsonl", now.strftime(NAME_TIME)) }
    }

    /// Oldest first.
    pub fn list(folder: &Path) -> io::Result<Vec<Self>> {
        let mut segments = Vec::new();
        for entry in unless_missing(fs::read_dir(folder))?.into_iter().flatten() {
            segments.extend(entry?.file_name().to_str().and_then(Self::parse));
        }
        segments.sort_by_key(|segment| (segment.number, segment.is_compacted()));
        // An interrupted compaction leaves both forms, and the original is the complete one.
        segments.dedup_by(|later, earlier| later.is_compacted() && later.name == earlier.to_compacted().name);
        Ok(segments)
    }

    pub fn is_compacted(&self) -> bool {
        self.name.ends_with(COMPACTED_SUFFIX)
    }

    pub fn to_compacted(&self) -> Self {
        Self { name: format!("{}{COMPACTED_SUFFIX}", self.name.trim_end_matches(COMPACTED_SUFFIX)), ..*self }
    }

    pub fn remove_files(&self, directory: &Path) -> io::Result<()> {
        let names = [&self.to_compacted().name, &self.name];
        names.iter().try_for_each(|name| unless_missing(fs::remove_file(directory.join(name))).map(drop))
    }

    fn parse(name: &str) -> Option<Self> {
        let (number, started) =
            name.strip_suffix(COMPACTED_SUFFIX).unwrap_or(name).strip_suffix(".jsonl")?.split_once('-')?;
        let started = started.parse::<Timestamp>().ok()?.as_second();
        Some(Self { number: number.parse::<u32>().ok()?.into(), started, name: name.to_owned() })
    }
}

/// Names a record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Link {
    pub file: u64,
    pub chain: String,
    pub seq: u64,
}

/// The file that names the last linked record, locked. It is outside the folder, so it outlives the folder's removal.
pub struct Head(File);

impl Head {
    pub fn lock(state_dir: &Path) -> io::Result<Self> {
        let file = private().read(true).write(true).create(true).open(Self::path(state_dir))?;
        file.lock()?;
        Ok(Self(file))
    }

    /// Changes nothing, so it works on a read-only copy. `None` if there is no head.
    pub fn lock_to_read(state_dir: &Path) -> io::Result<Option<Self>> {
        let file = unless_missing(File::open(Self::path(state_dir)))?;
        file.map(|file| file.lock().map(|()| Self(file))).transpose()
    }

    fn path(state_dir: &Path) -> PathBuf {
        state_dir.join("audit.head")
    }

    /// `None` if it is empty or was altered.
    pub fn read(&self, key: &Key) -> Option<Link> {
        #[derive(Deserialize)]
        struct Contents {
            last: Link,
        }
        let mut line = [0; HEAD_LENGTH];
        self.0.read_exact_at(&mut line, 0).ok()?;
        let contents: Contents = serde_json::from_slice(&line).ok()?;
        key.sealed(line.trim_ascii_end(), 0).then_some(contents.last)
    }

    pub fn write(&self, key: &Key, last: &Link) -> io::Result<()> {
        let mut line = br#"{"format":1"#.to_vec();
        line::field(&mut line, "last", last);
        key.seal(&mut line, 0, 0);
        line.resize(HEAD_LENGTH, b' ');
        self.0.write_all_at(&line, 0)
    }

    pub fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }
}

impl Drop for Head {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread has just forked shares the descriptor.
        let _ = self.0.unlock();
    }
}
