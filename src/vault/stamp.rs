//! Detects a changed vault without reading it.

use std::fs;
use std::os::unix::fs::MetadataExt;

/// Changes whenever the vault does, or the file of another layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp([u64; 5]);

impl Stamp {
    pub(super) fn from_metadata(file: &fs::Metadata) -> Self {
        Self([file.ino(), file.size(), file.mtime() as u64, file.mtime_nsec() as u64, 0])
    }

    pub(super) fn with_layers(mut self, fingerprint: u64) -> Self {
        self.0[4] = fingerprint;
        self
    }
}
