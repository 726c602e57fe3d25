//! The audit log: JSON lines that every process appends to the same few files.
//!
//! A process's records form one chain: each carries the chain's random id, its number in it, and a keyed hash. The
//! records that open, resume and close a chain also name the previous such record of any process, and the head file
//! names the last. So a missing chain, or a missing end of one, leaves a name that leads nowhere.

mod chain;
mod coalesce;
mod commands;
mod compact;
mod files;
mod line;
mod log;
mod read;
mod record;
mod retention;
mod truncate;
mod verify;
mod writer;

pub use commands::{prune_segments, record_command_event};
pub use log::{Log, Staged};
pub use read::{Entry, Filter, Reader};
pub use record::{MAX_TEXT_BYTES, Outcome, Request};
pub use truncate::truncate_field;
pub use verify::{Finding, Report, verify};
