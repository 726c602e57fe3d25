//! Reads paths that the agent controls: any of them may be a symlink, a FIFO, huge or unreadable.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_SETTINGS_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy)]
pub enum SymlinkPolicy {
    Follow,
    /// Fails if the last component of the path is a symlink.
    RejectLast,
    /// Fails if any component is.
    #[cfg(target_os = "linux")]
    RejectAll,
}

/// Never blocks, and never acquires a controlling terminal. See [`is_not_regular_file`] for other file types.
pub fn open_regular_file(path: &Path, access: OFlags, symlinks: SymlinkPolicy) -> io::Result<(File, Metadata)> {
    let flags = access | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(match symlinks {
        SymlinkPolicy::Follow => rustix::fs::open(path, flags, Mode::empty())?,
        SymlinkPolicy::RejectLast => rustix::fs::open(path, flags | OFlags::NOFOLLOW, Mode::empty())?,
        #[cfg(target_os = "linux")]
        SymlinkPolicy::RejectAll => {
            rustix::fs::openat2(rustix::fs::CWD, path, flags, Mode::empty(), rustix::fs::ResolveFlags::NO_SYMLINKS)?
        }
    });
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    Ok((file, metadata))
}

/// Whether [`open_regular_file`] opened the path and then rejected its file type.
pub fn is_not_regular_file(error: &io::Error) -> bool {
    error.kind() == ErrorKind::InvalidInput && error.raw_os_error().is_none()
}

/// Does not follow a symlink at `path`. Fails with `FileTooLarge` above [`MAX_FILE_BYTES`].
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    read_bounded(path, SymlinkPolicy::RejectLast, MAX_FILE_BYTES)
}

/// The text of a settings file, which may be a symlink. Fails with `FileTooLarge` above [`MAX_SETTINGS_BYTES`].
pub fn read_settings(path: &Path) -> io::Result<String> {
    let bytes = read_bounded(path, SymlinkPolicy::Follow, MAX_SETTINGS_BYTES)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn read_bounded(path: &Path, symlinks: SymlinkPolicy, max_bytes: u64) -> io::Result<Vec<u8>> {
    let (file, metadata) = open_regular_file(path, OFlags::RDONLY, symlinks)?;
    if metadata.len() > max_bytes {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let mut contents = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(max_bytes).read_to_end(&mut contents)?;
    Ok(contents)
}

/// Skips what can't be read.
pub fn list_directory(directory: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}

/// Changes whenever a file does. Unlike mtime, ctime can't be set back.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    inode: u64,
    size: u64,
    pub ctime: (i64, i64),
}

impl From<&Metadata> for FileStamp {
    fn from(metadata: &Metadata) -> Self {
        Self { inode: metadata.ino(), size: metadata.len(), ctime: (metadata.ctime(), metadata.ctime_nsec()) }
    }
}

/// Does not follow a symlink at `path`.
pub fn get_stamp(path: &Path) -> Option<FileStamp> {
    fs::symlink_metadata(path).ok().as_ref().map(FileStamp::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_settings_are_read_through_a_symlink() {
        let directory = tempfile::tempdir().unwrap();
        let (file, symlink) = (directory.path().join("file"), directory.path().join("symlink"));
        fs::write(&file, "\u{feff}text").unwrap();
        std::os::unix::fs::symlink(&file, &symlink).unwrap();
        assert_eq!(read_settings(&symlink).unwrap(), "text");
        assert_eq!(read_file(&symlink).unwrap_err().raw_os_error(), Some(libc::ELOOP));
    }

    #[test]
    fn a_directory_and_an_oversized_file_fail_differently() {
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("file");
        File::create(&file).unwrap().set_len(MAX_SETTINGS_BYTES + 1).unwrap();
        assert_eq!(read_settings(&file).unwrap_err().kind(), ErrorKind::FileTooLarge);
        assert!(is_not_regular_file(&read_settings(directory.path()).unwrap_err()));
    }
}
