//! The `landlock` level: Landlock for files, and a seccomp filter with a broker for the rest.

mod backend;
mod ruleset;

pub use backend::Landlock;
pub use ruleset::restrict_thread;
