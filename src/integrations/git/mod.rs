//! A branch of a git repository: each new commit becomes one observation.

mod cochange;
mod command;
mod log;
mod mirror;
mod new_commits;
mod poll;
mod read;
mod remote;

pub use cochange::{Cochange, list_cochanges};
pub(super) use poll::poll_repository;
pub use read::{File, read_file};
