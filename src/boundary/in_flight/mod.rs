//! The requests, WebSockets and tunnels in flight, which are aborted when Sentinel no longer allows them.

mod abort;
mod monitor;
mod registry;
mod streams;

pub use abort::ResponseStream;
pub use monitor::InFlightMonitor;
pub use registry::InFlight;
pub use streams::{Download, Upload};
