//! All of a session's network I/O. `pipeline.rs` shows the path of a request; `sentinel` makes its verdicts.

mod authenticator;
mod body;
mod certificates;
mod denials;
mod heap_trimmer;
mod in_flight;
mod incoming;
mod limits;
pub mod oauth;
mod observed;
mod pipeline;
mod read_ahead;
mod redirect;
mod renewal;
mod response;
mod server;
mod snapshot;
mod tunnel;
mod upstream;
mod websocket;
pub mod wire;
mod wiring;

pub use denials::{MAX_COUNTED_DENIALS, Refused};
pub use server::{Caller, Endpoint, Inline, ListenerKind, Pipe, Running};
pub use snapshot::Snapshot;
pub use upstream::is_private;
pub use wire::PROTOCOL;
pub use wiring::{Boundary, Options};

pub use crate::sentinel::{Code, Explanation};
