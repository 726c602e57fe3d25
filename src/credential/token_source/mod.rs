//! Where short-lived access tokens come from. A source builds a request and parses a response; `boundary` sends it.

mod expiry;
mod github_app;
mod jwt;
mod minting;
mod oauth;
mod registry;
mod response;
mod service_account;
mod source;

pub use expiry::{TokenVersion, is_refresh_due, is_unexpired};
pub use github_app::GithubApp;
pub use jwt::parse_private_key;
pub use minting::{Minting, has_outdated_scopes, is_credential_compatible};
pub use registry::create_token_source;
pub use response::{AccessToken, TokenResponse};
pub use service_account::ServiceAccountClaims;
pub use source::{JsonBody, TokenRequest, TokenSource};
