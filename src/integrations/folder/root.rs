//! The only way into a watched directory. Nothing opened through it lies outside, whatever is swapped in meanwhile.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, File, FileTypeExt, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::OFlags;

use super::error::ReadError;
use crate::error::{Error, Result};
use crate::fs::open_without_symlinks;
use crate::fs::reject_symlinks;
use crate::integrations::run::Deadline;

/// What browsers, editors and copiers call a file until it is whole.
const UNFINISHED_ENDINGS: [&str; 7] = [".part", ".partial", ".crdownload", ".download", ".filepart", ".tmp", "~"];

/// Changes whenever a file does: nobody can set a change time back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified_ns: i64,
    pub changed_ns: i64,
    inode: u64,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let nanoseconds = |seconds: i64, fraction: i64| seconds.saturating_mul(1_000_000_000).saturating_add(fraction);
        Self {
            size: metadata.len(),
            modified_ns: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed_ns: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        }
    }

    pub fn to_bytes(self) -> [u8; 32] {
        let words = [self.size, self.modified_ns as u64, self.changed_ns as u64, self.inode].map(u64::to_le_bytes);
        std::array::from_fn(|at| words[at / 8][at % 8])
    }
}

/// Anything in the directory that the walk doesn't enter.
pub struct Found<'a> {
    pub path: &'a Path,
    pub stamp: Stamp,
    obstacle: Option<ReadError>,
}

impl Found<'_> {
    pub fn to_entry(&self) -> Entry {
        Entry { path: self.path.to_owned(), stamp: self.stamp, obstacle: self.obstacle.clone() }
    }
}

pub struct Entry {
    /// Relative to the root.
    pub path: PathBuf,
    pub stamp: Stamp,
    /// Why it won't be opened.
    pub obstacle: Option<ReadError>,
}

impl Entry {
    /// Fails unless `file` is the very file that the walk found, unchanged.
    pub fn confirm(&self, file: &File) -> Result<(), ReadError> {
        let metadata = file.metadata()?;
        if metadata.is_file() && Stamp::of(&metadata) == self.stamp { Ok(()) } else { Err(ReadError::StillWritten) }
    }
}

pub struct Root {
    directory: Dir,
    /// Where muse's own state and keys lie inside it.
    private: Vec<PathBuf>,
    /// What else inside it is kept from the agent, who reads the observations.
    hidden: Vec<PathBuf>,
}

impl Root {
    pub fn open(path: &Path, private: &[PathBuf], hidden: &[PathBuf]) -> Result<Self> {
        let private: Vec<_> = private.iter().filter_map(|private| private.canonicalize().ok()).collect();
        if private.iter().any(|private| path.starts_with(private)) {
            return Err(
                Error::failed(format!("{} holds muse's own state", path.display())).help("watch another folder")
            );
        }
        let directory = Dir::from_std_file(open_root(path)?.into());
        let inside = |all: &[PathBuf]| all.iter().flat_map(|one| one.strip_prefix(path)).map(Path::to_owned).collect();
        Ok(Self { directory, private: inside(&private), hidden: inside(hidden) })
    }

    pub fn walk(&self, deadline: Deadline, mut visit: impl FnMut(Found)) -> Result<()> {
        let mut directories = vec![PathBuf::new()];
        while let Some(directory) = directories.pop() {
            deadline.check()?;
            match self.list(&directory, &mut directories, &mut visit) {
                Ok(()) => {}
                Err(cause) if directory.as_os_str().is_empty() => {
                    return Err(Error::failed(format!("can't list the folder: {cause}")));
                }
                Err(cause) => visit(Found { path: &directory, stamp: Stamp::default(), obstacle: Some(cause.into()) }),
            }
        }
        Ok(())
    }

    fn list(
        &self,
        directory: &Path,
        subdirectories: &mut Vec<PathBuf>,
        visit: &mut impl FnMut(Found),
    ) -> io::Result<()> {
        let mut path = PathBuf::new();
        for entry in self.directory.read_dir(Path::new(".").join(directory))? {
            let entry = entry?;
            let name = entry.file_name();
            path.clear();
            path.extend([directory.as_os_str(), &name]);
            let metadata = match entry.metadata() {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => continue,
                metadata => metadata?,
            };
            let rejection = match self.private.contains(&path) {
                true => Some("muse's own state"),
                false if self.hidden.contains(&path) => Some("hidden: a `file:` source, or in `[exec] hide`"),
                false => find_rejection_reason(name.as_bytes(), &metadata),
            };
            if metadata.is_dir() && rejection.is_none() {
                subdirectories.push(path.clone());
                continue;
            }
            // A rejection stands however often the entry changes, as `.git` does.
            let stamp = if metadata.is_dir() { Stamp::default() } else { Stamp::of(&metadata) };
            visit(Found { path: &path, stamp, obstacle: rejection.map(|reason| ReadError::Rejected(reason.into())) });
        }
        Ok(())
    }

    pub fn open_file(&self, entry: &Entry) -> Result<File, ReadError> {
        if let Some(obstacle) = &entry.obstacle {
            return Err(obstacle.clone());
        }
        // By now it could be a FIFO, whose opening waits for a writer.
        let flags = OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::NOCTTY;
        let file =
            self.directory.open_with(&entry.path, OpenOptions::new().read(true).custom_flags(flags.bits() as i32))?;
        entry.confirm(&file)?;
        Ok(file)
    }
}

fn find_rejection_reason(name: &[u8], metadata: &Metadata) -> Option<&'static str> {
    let kind = metadata.file_type();
    Some(match name {
        [b'.', ..] => "hidden: its name starts with a dot",
        _ if kind.is_dir() => return None,
        _ if kind.is_symlink() => "a symbolic link, which is never followed",
        _ if kind.is_fifo() => "not a regular file: a FIFO",
        _ if !kind.is_file() => "not a regular file: a device or a socket",
        _ if name.starts_with(b"~$") || UNFINISHED_ENDINGS.iter().any(|ending| name.ends_with(ending.as_bytes())) => {
            "named like a temporary or unfinished file"
        }
        _ => return None,
    })
}

/// Opens an applied directory, one name at a time. An agent could point a symlink on the way at anything of the user's.
fn open_root(path: &Path) -> Result<OwnedFd> {
    open_without_symlinks(path).or_else(|cause| {
        reject_symlinks(path)?;
        Err(Error::failed(format!("can't open the folder {}: {cause}", path.display()))
            .help("create it, or correct muse.toml and run `muse apply`"))
    })
}
