//! One back end for each isolation level.

mod factory;
mod interface;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod namespaces;
mod none;

pub use factory::{SessionDirectory, create_backend};
pub use interface::{ChangeTrigger, SandboxBackend, SocketSender};

#[cfg(target_os = "linux")]
pub use self::{landlock::restrict_thread, linux::tree};
