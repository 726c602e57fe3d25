//! A file of the user's, in a directory that is held open, so that no link planted later can redirect what is done to it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, linkat, openat, renameat, statat, unlinkat};

use crate::secret::sha256_hex;

/// A directory on the way may be one that the user can enter but not list.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = OFlags::RDONLY;

const PRIVATE: Mode = Mode::RUSR.union(Mode::WUSR);

pub struct PinnedFile {
    directory: OwnedFd,
    name: OsString,
}

impl PinnedFile {
    /// `path` is absolute and free of links. The file need not exist.
    pub fn at(path: &Path) -> io::Result<Self> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or_else(not_regular)?;
        let directory = open_without_symlinks(parent)?;
        match statat(&directory, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(found) if !FileType::from_raw_mode(found.st_mode).is_file() => Err(not_regular()),
            _ => Ok(Self { directory, name: name.to_owned() }),
        }
    }

    pub fn open(&self) -> io::Result<File> {
        let file = self.open_beside(&self.name, OFlags::RDONLY | OFlags::NONBLOCK)?;
        if file.metadata()?.is_file() { Ok(file) } else { Err(not_regular()) }
    }

    pub fn remove(&self) -> io::Result<()> {
        unlinkat(&self.directory, &self.name, AtFlags::empty())?;
        self.sync_folder()
    }

    /// Replaces the file in one step. The new one has no name until it is whole, so a kill leaves no part of it.
    ///
    /// Where the file system can't do that, the draft has a fixed name, and the next replacement clears it.
    pub fn replace(&self, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        let draft = format!(".muse-draft-{}", &sha256_hex(self.name.as_encoded_bytes())[..16]);
        let clear = || unlinkat(&self.directory, &draft, AtFlags::empty());
        let fill = |file: &File| write(file).and_then(|()| file.sync_all());
        let _turn;
        let drafted = match self.nameless() {
            Some((file, alias)) => fill(&file).and_then(|()| {
                let _ = clear();
                Ok(linkat(CWD, alias, &self.directory, &draft, AtFlags::SYMLINK_FOLLOW)?)
            }),
            None => {
                // Another writer would put this draft in place unfinished.
                _turn =
                    self.open_beside(".", OFlags::RDONLY).and_then(|directory| directory.lock().map(|()| directory));
                let _ = clear();
                self.open_beside(&draft, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL).and_then(|file| fill(&file))
            }
        };
        let placed = drafted.and_then(|()| Ok(renameat(&self.directory, &draft, &self.directory, &self.name)?));
        if placed.is_err() {
            let _ = clear();
        }
        placed.and_then(|()| self.sync_folder())
    }

    /// A new file in the directory, and the path by which it can be given a name.
    fn nameless(&self) -> Option<(File, PathBuf)> {
        #[cfg(target_os = "linux")]
        let file = self.open_beside(".", OFlags::WRONLY | OFlags::TMPFILE).ok();
        #[cfg(not(target_os = "linux"))]
        let file = None::<File>;
        let alias = PathBuf::from(format!("/proc/self/fd/{}", file.as_ref()?.as_raw_fd()));
        file.filter(|_| alias.exists()).map(|file| (file, alias))
    }

    fn open_beside(&self, name: impl AsRef<OsStr>, flags: OFlags) -> io::Result<File> {
        Ok(openat(&self.directory, name.as_ref(), flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, PRIVATE)?.into())
    }

    fn sync_folder(&self) -> io::Result<()> {
        match self.open_beside(".", OFlags::RDONLY) {
            // A drop box can be written but not opened.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => Ok(()),
            directory => directory?.sync_all(),
        }
    }
}

/// Opens the directory at an absolute path a part at a time, so that a link anywhere on the way is an error.
pub fn open_without_symlinks(path: &Path) -> io::Result<OwnedFd> {
    let flags = PASS_THROUGH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let root = openat(CWD, "/", flags, Mode::empty());
    Ok(path.iter().fold(root, |directory, name| openat(directory?, name, flags, Mode::empty()))?)
}

fn not_regular() -> io::Error {
    io::Error::other("it is not a regular file")
}
