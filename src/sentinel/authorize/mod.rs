//! The only module that constructs [`Authorized`].

mod discovery;
mod host;
mod message;
mod request;
mod stages;
mod token_exchange;
mod tunnel;

pub use discovery::authorize_discovery;
pub use host::{PendingHost, wait_for_host_consent};
pub use message::{Covered, MessageDecision, MessageTemplate, authorize_message, confirm_message};
pub use request::{Decision, authorize_request, confirm_request, release_credential, wait_for_consent};
pub use stages::{Allowed, Authorized, Pending};
pub use token_exchange::authorize_token_exchange;
pub use tunnel::authorize_tunnel;
