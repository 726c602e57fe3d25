//! A service's response on its way to the client.

mod body;
mod coding;
mod filter;
mod grpc;
mod mcp;
mod objects;
mod prepare;
mod ranges;
mod relay;
mod scrubbed;
mod tickets;

pub use body::Body;
pub use filter::Filter;
pub use mcp::McpFilter;
pub use objects::{ObjectFlag, ObjectTable};
pub use prepare::{RelayError, RelayOptions, relay_response};
pub use ranges::RangeRequest;
pub use tickets::collect_tickets;
