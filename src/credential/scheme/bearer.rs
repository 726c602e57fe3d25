//! `Authorization: Bearer TOKEN`.

/// Stored, so it never changes.
pub const BINDING_ID: &str = "as a bearer token";

pub fn format_value(token: &str) -> String {
    format!("Bearer {token}")
}
