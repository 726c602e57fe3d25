//! Private files that are whole at every moment.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result};

/// Makes a directory that only the user can enter. One that is already in use keeps its mode.
pub fn create_private_directory(path: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(path).and_then(|()| {
        let is_open = fs::metadata(path)?.permissions().mode() & 0o077 != 0;
        if is_open && fs::read_dir(path)?.next().is_none() {
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
        }
        Ok(())
    });
    made.map_err(|cause| build_write_error(path, &cause))
}

/// Holds `path` for this process until the file is dropped, or the process dies.
pub fn lock(path: &Path) -> Result<File> {
    let file = File::options().write(true).create(true).truncate(false).mode(0o600).open(path);
    file.and_then(|file| file.lock().map(|()| file)).map_err(|cause| build_write_error(path, &cause))
}

/// Like [`lock`], for a file that is itself replaced. Makes its directory if need be.
pub fn lock_parent_directory(path: &Path) -> Result<File> {
    let directory = get_parent_directory(path);
    create_private_directory(directory)?;
    File::open(directory)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|cause| build_write_error(directory, &cause))
}

/// Puts `bytes` at `path` in one durable step. The caller holds a lock, so a crash leaves at most one stray file.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = draft_of(path);
    let written = create_draft(&draft).and_then(|mut file| {
        file.write_all(bytes)?;
        // The kernel's own time is too coarse to tell two quick writes apart.
        file.set_modified(SystemTime::now())?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        File::open(get_parent_directory(path))?.sync_all()
    });
    written.map_err(|cause| {
        let _ = fs::remove_file(&draft);
        build_write_error(path, &cause)
    })
}

/// Disk space that is held for the next [`replace`] of a file, and given back when dropped.
pub struct SpaceReservation(PathBuf);

impl SpaceReservation {
    pub fn reserve(path: &Path, bytes: u64) -> Result<Self> {
        let room = Self(draft_of(path));
        let taken = create_draft(&room.0).and_then(|mut file| io::copy(&mut io::repeat(0).take(bytes), &mut file));
        taken.map(|_| room).map_err(|cause| build_write_error(path, &cause))
    }
}

impl Drop for SpaceReservation {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("new")
}

fn create_draft(draft: &Path) -> io::Result<File> {
    let _ = fs::remove_file(draft);
    File::options().write(true).create_new(true).mode(0o600).open(draft)
}

pub fn build_write_error(path: &Path, cause: &io::Error) -> Error {
    let remedy = match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => "free some space there",
        ErrorKind::NotFound => "create that folder",
        _ => "make that folder writable",
    };
    Error::failed(format!("can't write {}: {cause}", path.display())).help(format!("{remedy}, and try again"))
}

pub fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
