//! Finds every mistake in a config file at once: in its syntax, in its shape, and between its values.

mod file;
mod finding;
pub(super) mod secrets;
mod shape;
mod snippet;

pub use file::check_file;
