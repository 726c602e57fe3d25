//! The network policy, which is the same for every back end, with the stub resolver and the port relay.

mod policy;
pub(super) mod relay;
pub mod resolver;

pub(super) use policy::ListenerTarget;
pub use policy::{ListenerKind, Network};
#[cfg(target_os = "linux")]
pub(super) use policy::{STUB_ADDRESS, is_stub_address};
