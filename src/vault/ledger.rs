//! The names in the ledger of directories that were ever writable to an agent. The sandbox creates its entries.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::secret::sha256_hex;

/// `states` holds the state directories. Without a home directory it is the one state directory.
pub fn get_ledger_directory(states: &Path) -> PathBuf {
    states.join(".writable")
}

/// The entries that `path` would have: one by path, and one by inode and birth time, which survives a rename.
pub fn list_ledger_entries(ledger_directory: &Path, path: &Path) -> Vec<PathBuf> {
    let by_inode = path.symlink_metadata().ok().and_then(|metadata| {
        let birth_time = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(format!("{}-{}", metadata.ino(), birth_time.as_nanos()))
    });
    let names = by_inode.into_iter().chain([sha256_hex(path.as_os_str().as_bytes())]);
    names.map(|name| ledger_directory.join(name)).collect()
}
