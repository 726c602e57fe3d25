//! The sources of secrets: one provider for each prefix of a reference.

mod command;
mod enc;
mod env;
mod file;
mod interface;
mod reference;
mod saved;
mod user;

pub use command::CommandLine;
pub use enc::{decrypt_value, encrypt_value};
pub use env::is_variable_name;
pub use interface::{DecryptionKey, Description, KeyLoader, MAX_SECRET_BYTES, Provider, Resolution, ResolveContext};
pub use reference::Reference;
pub use saved::{KEY_FIELDS, Saved, is_secret_field};
