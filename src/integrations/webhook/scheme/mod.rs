//! How each sender signs and labels its deliveries.

mod github;
mod interface;
mod muse;
mod registry;
mod standard;

pub use interface::{SignatureHeaders, WebhookScheme};
pub use registry::get_scheme;
