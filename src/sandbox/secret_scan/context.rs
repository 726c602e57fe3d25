//! The settings of a scan, and the state that its file phase and its git object phase share.

use std::ffi::OsString;
use std::path::PathBuf;

use super::cache::{Cache, CacheKey};
use super::progress::Progress;
use crate::sandbox::paths::Layout;
use crate::sandbox::secret_detector::SecretDetector;

pub struct ScanSettings {
    /// Must be out of the agent's reach.
    pub cache_directory: PathBuf,
    pub cache_key: CacheKey,
    /// The `PATH` on which git is looked up. It leads to no program that the agent may write.
    pub search_path: OsString,
}

pub struct ScanContext<'a> {
    pub settings: &'a ScanSettings,
    pub detector: &'a SecretDetector<'a>,
    pub layout: &'a Layout,
    pub cache: Cache,
    pub progress: Progress,
}
