//! Durable and symlink-safe file operations.

mod durable;
mod liveness;
mod pinned;
mod untrusted;
mod xdg;

pub use durable::*;
pub use liveness::LivenessLock;
pub use pinned::{PinnedFile, open_without_symlinks};
pub use untrusted::{read_bounded_text, read_text, reject_symlinks, resolve_real_path};
pub use xdg::get_xdg_directory;
