//! Child processes, signals and hardening of this process.

#![allow(unsafe_code)]

pub mod child;
pub(crate) mod fork;
mod hardening;
mod heap;
mod postpone;
mod secret_command;
pub mod signals;

pub use hardening::{die_with_parent, forbid_core_dumps};
pub use heap::trim_heap;
pub use postpone::postpone_signals;
pub use secret_command::{CODE_VARIABLES, Interaction, read_secret_output};
