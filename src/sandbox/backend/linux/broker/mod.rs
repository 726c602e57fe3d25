//! Answers the system calls that a filter can't evaluate, because their arguments lie in memory or name a process.
//!
//! Another thread of the caller can change that memory, or what a descriptor means, at any moment. So the broker
//! copies what it evaluates and makes the call itself. It lets the caller go on only when numbers alone decided, or
//! when the kernel checks the call again.

mod address;
mod call;
mod files;
mod hard_links;
mod paths;
mod policy;
mod processes;
mod server;
mod shared_memory;
mod sockets;
mod system_v;
mod terminals;

pub use hard_links::WritableTrees;
pub use policy::BrokerPolicy;
pub use server::{start_landlock_broker, start_namespaces_broker};
pub use system_v::SystemVObjects;
