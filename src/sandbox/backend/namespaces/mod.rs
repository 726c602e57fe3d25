//! The `namespaces` level: the agent gets its own users, mounts, processes, IPC and network.

mod backend;
mod covers;
mod loopback;
mod mounts;
mod published;

pub use backend::Namespaces;
