//! Sends the requests of token sources, and keeps access tokens fresh.

mod cache;
mod commands;
mod discovery;
mod endpoint;
mod expiry;
mod refresh;
mod trial;

pub(super) use cache::TokenCache;
pub use commands::{is_refreshable, post_token_request, renew_token};
pub use discovery::send_discovery_request;
pub use endpoint::TokenOutcome;
pub(super) use expiry::ExpiryWatcher;
pub use refresh::Shield;
pub use trial::Trial;
