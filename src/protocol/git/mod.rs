//! git's smart HTTP protocol, and LFS.

mod inspector;
mod lfs;
mod objects;
mod push;
mod summary;

pub use inspector::GitInspector;
pub use objects::{MAX_OBJECT_BYTES, Object};
pub use push::parse_commands;
pub use summary::{RefChange, RefSummary, summarize_push};
