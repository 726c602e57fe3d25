//! The processes of a sandbox: muse's handle, the watchdog and the supervisor.

mod handle;
mod signals;
mod supervisor;
mod watchdog;

pub use handle::{Sandbox, Termination};
