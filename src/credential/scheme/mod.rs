//! How a credential travels in a request.

mod basic;
mod bearer;
mod dispatch;
mod header;
mod injection;
mod path;
mod query;
mod sigv4;

pub use basic::decode_basic;
pub use dispatch::Scheme;
pub use injection::Injection;
pub use path::PathTemplate;
pub use query::ESCAPED_IN_COMPONENT;
pub use sigv4::{AwsSigner, CLIENT_SCOPE_HEADER, PAYLOAD_HASH_HEADER};
