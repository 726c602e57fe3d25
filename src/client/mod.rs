//! Calls through a boundary. A client holds only surrogates, like any agent.

mod call;
mod endpoint;
mod inline;
mod response;
mod retry;

pub use call::{Call, Payload};
pub use endpoint::Client;
pub use response::{Failure, Reply};
