//! Finds stored secrets, by content, in the project's files and in its git repository.
//!
//! The scan before the run starts no thread, because the sandbox forks afterwards.

mod cache;
mod context;
mod files;
mod hiding;
mod linked;
mod monitor;
mod objects;
mod progress;
mod project;
mod quoting;
mod remembered;
mod report;
mod scratch_repository;
mod substitution;
mod tracked;

pub use cache::CacheKey;
pub use context::ScanSettings;
pub(super) use hiding::hide_secret_files;
pub(super) use linked::hide_linked_secrets;
pub use monitor::{RunningMonitor, SecretMonitor};
pub use quoting::quote_path;
#[cfg(target_os = "linux")]
pub(super) use report::describe_exposed_file;
pub use substitution::{replace_bytes, substitute_secrets};

pub use super::secret_detector::encode_variants;
