//! Process liveness by a locked file. A process id is not enough, because it can be reused.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// The file is created before it is locked, so callers hold a common lock around [`LivenessLock::acquire`] and
/// [`LivenessLock::list_live_names`].
pub struct LivenessLock {
    path: PathBuf,
    _lock: File,
}

impl LivenessLock {
    pub fn acquire(directory: &Path, name: &str) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
        let path = directory.join(name);
        let lock = File::options().mode(0o600).write(true).create(true).truncate(false).open(&path)?;
        lock.lock_shared()?;
        Ok(Self { path, _lock: lock })
    }

    /// Returns the names of the locked files in `directory`, and deletes the others.
    pub fn list_live_names(directory: &Path) -> Vec<String> {
        let live_entries = fs::read_dir(directory).into_iter().flatten().flatten().filter(|entry| {
            let stale_file = File::open(entry.path()).ok().filter(|file| file.try_lock().is_ok());
            stale_file.inspect(|_| drop(fs::remove_file(entry.path()))).is_none()
        });
        live_entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }
}

impl Drop for LivenessLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_locked_files_and_deletes_stale_ones() {
        let directory = tempfile::tempdir().unwrap();
        let lock = LivenessLock::acquire(directory.path(), "running").unwrap();
        fs::write(directory.path().join("killed"), "").unwrap();
        assert_eq!(LivenessLock::list_live_names(directory.path()), ["running"]);
        drop(lock);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
    }
}
