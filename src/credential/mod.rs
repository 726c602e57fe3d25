//! Credentials: where they come from, how they are renewed, and how they travel.

mod binding;
pub mod provider;
mod scheme;
mod stored;
pub mod token_source;

pub use binding::{BoundRoute, Destination};
pub use scheme::{
    AwsSigner, CLIENT_SCOPE_HEADER, ESCAPED_IN_COMPONENT, Injection, PAYLOAD_HASH_HEADER, PathTemplate, Scheme,
    decode_basic,
};
pub use stored::{AwsKey, Client, Credential, Grant, OAuth};
