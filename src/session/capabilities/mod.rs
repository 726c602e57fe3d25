//! What an agent may ask of its session. An operation that isn't here doesn't exist for it.

mod audit;
mod dispatch;
pub mod inbox;
mod offer;
mod operation;
pub mod sources;
mod status;

pub use dispatch::dispatch_operation;
pub use offer::{Offer, Offered};
pub use operation::Operation;
pub(super) use operation::{parse_input, serialize_output};
pub use status::Status;
