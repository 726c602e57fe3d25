//! The only module that sends a request to another machine.

mod address;
mod connection;
mod dial;
mod failure;
mod http2;
mod pool;
mod reset;
mod response_body;
mod retry;
mod sender;

pub use address::is_private;
pub use dial::Stream;
pub use failure::format_causes;
pub use pool::Lease;
pub use reset::ResetHandle;
pub use response_body::UpstreamBody;
pub use sender::{OutgoingRequest, Upstream};
