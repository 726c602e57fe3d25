//! `[integrations.NAME]`.

mod feed;
mod folder;
mod git;
mod polling;
mod prometheus;
mod table;
mod webhook;

pub use feed::Feed;
pub use folder::Folder;
pub use git::{Git, GitUrl};
pub use polling::{Polling, Trust};
pub use prometheus::{Prometheus, Query};
pub use table::Integration;
pub use webhook::*;
