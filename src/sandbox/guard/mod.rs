//! Keeps what the agent leaves in the project from running unseen after the run.

mod autorun;
mod baseline;
mod cleanup;
mod config_copy;
mod configured_path;
mod files;
mod git_config;
mod gitlinks;
mod harmless;
mod index_command;
mod inventory;
mod journal;
mod lfs;
mod project_guard;
mod sequencer;
mod snapshot;
mod tracked;

pub use inventory::is_inventory_name;
pub use project_guard::{GuardInputs, ProjectGuard};
