//! Appends one process's records. Appending takes no lock; beginning, ending and changing file take the head's.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use rustix::fs::{AtFlags, Mode, Stat};

use super::files;
use super::files::{Head, Link, Segment, unless_missing};
use super::line;
use super::line::{Draft, Key};
use super::retention::{Limits, Reclamation};
use crate::config::Retention;
use crate::fs::LivenessLock;
use crate::secret::random_hex;
use crate::vault::AppliedState;

/// What happens to a record while the log is full.
#[derive(Clone, Copy, PartialEq)]
pub enum Admission {
    /// It is rejected.
    Limited,
    /// It is appended to the newest segment. Only for records that an agent can't cause repeatedly.
    Reserved,
}

#[derive(Clone)]
pub enum AppendError {
    Full { max_mib: u64 },
    Io(String),
}

impl From<io::Error> for AppendError {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause.to_string())
    }
}

pub struct Chain {
    state_dir: PathBuf,
    key: Key,
    limits: Limits,
    id: String,
    /// The number of records written, and so the `seq` of the next.
    written: u64,
    /// The segment of the last record.
    last_file: u64,
    target: Option<Target>,
    liveness_lock: Option<LivenessLock>,
    closed: bool,
    /// Whether the log was full at the last link.
    is_full: bool,
    /// The next link deletes the segments that were last written before this time.
    pub prune_before: Option<Timestamp>,
    /// Earlier segments and folders that have changed since the last sync.
    unsynced: Vec<PathBuf>,
    lines: Vec<u8>,
}

/// The segment being appended to.
struct Target {
    segment: Segment,
    folder: File,
    file: Arc<File>,
    seen: Stat,
}

pub struct Unsynced {
    pub written: u64,
    file: Option<Arc<File>>,
    paths: Vec<PathBuf>,
}

impl Chain {
    pub fn new(state_dir: &Path, applied: &AppliedState) -> Self {
        Self {
            state_dir: state_dir.to_owned(),
            key: Key::new(&applied.audit_key),
            limits: Limits::new(&applied.config.retention),
            id: random_hex(8),
            written: 0,
            last_file: 0,
            target: None,
            liveness_lock: None,
            closed: false,
            is_full: false,
            prune_before: None,
            unsynced: Vec::new(),
            lines: Vec::new(),
        }
    }

    /// Writes and empties the draft, and returns the `seq` of its first record. On failure the draft is kept.
    pub fn append(&mut self, draft: &mut Draft, admission: Admission) -> Result<u64, AppendError> {
        if self.closed {
            return Err(AppendError::Io("muse is shutting down".into()));
        }
        if !self.target.as_mut().is_some_and(|target| target.is_usable(self.limits, draft.second())) {
            let event = if self.written == 0 { "open" } else { "resume" };
            self.link(event, admission).inspect_err(|_| self.leave_target())?;
        }
        let first = self.written;
        self.write(draft)?;
        draft.clear();
        Ok(first)
    }

    pub fn close(&mut self) -> Result<(), AppendError> {
        if std::mem::replace(&mut self.closed, true) || self.written == 0 {
            return Ok(());
        }
        self.link("close", Admission::Reserved)?;
        self.liveness_lock = None;
        Ok(())
    }

    pub fn retain(&mut self, retention: &Retention) {
        self.limits = Limits::new(retention);
    }

    pub fn is_full(&self) -> bool {
        self.is_full
    }

    pub fn written(&self) -> u64 {
        self.written
    }

    pub fn unsynced(&mut self) -> Unsynced {
        let file = self.target.as_ref().map(|target| target.file.clone());
        Unsynced { written: self.written, file, paths: std::mem::take(&mut self.unsynced) }
    }

    /// Moves to the newest segment, or begins one, and writes a record that is linked to the head.
    fn link(&mut self, event: &str, admission: Admission) -> Result<(), AppendError> {
        let folder = files::folder(&self.state_dir);
        let head = Head::lock(&self.state_dir)?;
        files::create_folder(&folder)?;
        let segments = Segment::list(&folder)?;
        let mut after = head.read(&self.key);
        if after.is_none() && segments.is_empty() && self.written == 0 {
            head.write(&self.key, after.insert(Link::default()))?;
            head.sync()?;
        }
        if self.liveness_lock.is_none() {
            self.liveness_lock = Some(LivenessLock::acquire(&files::running(&self.state_dir), &self.id)?);
        }

        // The number of a deleted segment is not used again, so the hole stays in sight.
        let highest = after.as_ref().map_or(0, |link| link.file).max(self.last_file);
        let now = Timestamp::now();
        let newest = match segments.last().filter(|newest| newest.number >= highest && !newest.is_compacted()) {
            Some(newest) => Some((newest, fs::metadata(folder.join(&newest.name))?.size())),
            None => None,
        };
        let prune_before = self.prune_before.take();
        let has_room = prune_before.is_none()
            && newest.is_some_and(|(newest, size)| self.limits.has_room(newest, size, now.as_second()));
        let Reclamation { expired_count, is_full } = if has_room {
            Reclamation { expired_count: 0, is_full: false }
        } else {
            LivenessLock::list_live_names(&files::running(&self.state_dir));
            match self.limits.reclaim_space(&folder, &segments, &self.key, now.as_second(), prune_before) {
                // A failed compaction must not block a revocation or an outcome.
                Err(_) if admission == Admission::Reserved && prune_before.is_none() => {
                    Reclamation { expired_count: 0, is_full: true }
                }
                reclamation => reclamation?,
            }
        };
        self.is_full = is_full;
        if is_full && admission == Admission::Limited {
            return Err(AppendError::Full { max_mib: self.limits.bytes >> 20 });
        }
        // A full log gets no new segment, which sessions would go on to fill.
        let segment = match newest {
            Some((newest, _)) if has_room || is_full => newest.clone(),
            _ => Segment::new(segments.last().map_or(0, |last| last.number).max(highest) + 1, now),
        };
        let link = Link { file: segment.number, chain: self.id.clone(), seq: self.written };
        self.leave_target();
        self.target = Some(Target::open(&folder, segment)?);
        self.note_unsynced(folder.clone());

        let mut draft = Draft::default();
        draft.begin(event).value("after", after);
        match self.written {
            0 => draft.value("format", 1).value("pid", std::process::id()),
            _ => draft.value("from_file", self.last_file),
        };
        let expired = &segments[..expired_count];
        if let Some(last) = expired.last() {
            draft.begin("retention").value("through_file", last.number);
            draft.value("detail", format!("removed {} and what came before it", last.name));
        }
        self.write(&draft)?;
        head.write(&self.key, &link)?;
        if !expired.is_empty() {
            // Without the record of their removal, missing segments would look like tampering.
            self.target.iter().try_for_each(|target| target.file.sync_data())?;
        }
        Ok(expired.iter().try_for_each(|segment| segment.remove_files(&folder))?)
    }

    fn leave_target(&mut self) {
        if let Some(target) = self.target.take() {
            self.note_unsynced(files::folder(&self.state_dir).join(target.segment.name));
        }
    }

    fn note_unsynced(&mut self, path: PathBuf) {
        if !self.unsynced.contains(&path) {
            self.unsynced.push(path);
        }
    }

    fn write(&mut self, draft: &Draft) -> io::Result<()> {
        let target = self.target.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let mut seq = self.written;
        self.lines.clear();
        for record in draft.records() {
            let start = self.lines.len();
            self.lines.extend_from_slice(record);
            line::field(&mut self.lines, "chain", &self.id);
            line::field(&mut self.lines, "seq", seq);
            self.key.seal(&mut self.lines, start, target.segment.number);
            seq += 1;
        }
        // One write, since a second could land after another process's.
        let taken = (&*target.file).write(&self.lines)?;
        if taken < self.lines.len() {
            let _ = target.blank(&files::folder(&self.state_dir), taken);
            return Err(io::Error::new(io::ErrorKind::StorageFull, "there is no space left for it"));
        }
        (self.written, self.last_file) = (seq, target.segment.number);
        Ok(())
    }
}

impl Target {
    fn open(folder: &Path, segment: Segment) -> io::Result<Self> {
        let file = files::private().append(true).create(true).open(folder.join(&segment.name))?;
        let seen = rustix::fs::fstat(&file)?;
        if !rustix::fs::FileType::from_raw_mode(seen.st_mode).is_file() {
            return Err(io::Error::other(format!("{} is not a regular file", segment.name)));
        }
        Ok(Self { segment, folder: File::open(folder)?, file: Arc::new(file), seen })
    }

    /// Whether the name still leads to the open file, and the file is writable, uncut and not yet full.
    fn is_usable(&mut self, limits: Limits, now: i64) -> bool {
        let Ok(stat) = rustix::fs::statat(&self.folder, &self.segment.name, AtFlags::empty()) else { return false };
        let before = std::mem::replace(&mut self.seen, stat);
        (stat.st_dev, stat.st_ino) == (before.st_dev, before.st_ino)
            && stat.st_size >= before.st_size
            && Mode::from_raw_mode(stat.st_mode).contains(Mode::WUSR)
            && limits.has_room(&self.segment, stat.st_size as u64, now)
    }

    /// Turns what a full disk took of a write into spaces, which JSON allows before the next record.
    fn blank(&self, folder: &Path, length: usize) -> io::Result<()> {
        let end = (&*self.file).stream_position()?;
        let file = files::private().write(true).open(folder.join(&self.segment.name))?;
        file.write_all_at(&vec![b' '; length], end.saturating_sub(length as u64))
    }
}

impl Unsynced {
    pub fn sync(&self) -> io::Result<()> {
        self.file.iter().try_for_each(|file| file.sync_data())?;
        for path in &self.paths {
            unless_missing(File::open(path))?.iter().try_for_each(File::sync_all)?;
        }
        Ok(())
    }
}
