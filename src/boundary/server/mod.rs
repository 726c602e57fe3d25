//! The listeners of a session, and the thread that serves them.

mod endpoint;
mod idle;
mod inline;
mod intercept;
mod listener;
mod proxy;
mod running;
mod state;

pub use inline::{Inline, Pipe};
pub use listener::ListenerKind;
pub use running::Running;
pub use state::{Caller, Endpoint};
