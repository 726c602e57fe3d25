//! Stores and modifies paths that the agent controls.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io;
use std::ops::Deref;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use crate::sandbox::untrusted_file::{SymlinkPolicy, open_regular_file};

/// A path that serializes even if it is not UTF-8.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RawPath(OsString);

impl RawPath {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into().into())
    }
}

impl Deref for RawPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        Path::new(&self.0)
    }
}

/// Writes in place, because a rename would detach the mount that covers `path` in a running sandbox.
pub fn overwrite_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let (file, _) = open_regular_file(path, OFlags::WRONLY, SymlinkPolicy::RejectLast)?;
    file.write_all_at(contents, 0)?;
    file.set_len(contents.len() as u64)
}

/// Gives the owner of `directory` the permission bits in `mode`, which the agent may have removed to block a cleanup.
pub fn grant_owner_access(directory: &Path, mode: u32) {
    if let Ok(metadata) = fs::symlink_metadata(directory)
        && metadata.is_dir()
        && metadata.mode() & mode != mode
    {
        // Another user's directory stays as it is, and the agent could not change it either.
        let _ = fs::set_permissions(directory, Permissions::from_mode(metadata.mode() | mode));
    }
}
