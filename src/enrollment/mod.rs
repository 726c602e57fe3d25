//! Getting a credential into the vault: login, import and verification.

mod aws_identity;
mod browser;
mod check;
mod encrypt;
mod enroll;
mod extract;
mod import;
mod login;
mod mcp;
pub mod oauth;
mod plaintext;
mod verify;

pub use check::Verification;
pub use encrypt::{encrypt_secret, parse_secret};
pub use enroll::{Enrolled, enroll_credentials, remove_credential};
pub use extract::Extraction;
pub use import::Import;
pub use login::{LoginOptions, LoginProgress, log_in};
pub use mcp::{ToolReview, ToolRow};
pub use verify::{VerifyRow, verify_stored_credentials};
