//! The token as the whole value of a named header.

use http::HeaderName;

/// Stored, so it never changes. The header's name follows it.
const BINDING_ID_PREFIX: &str = "in the header ";

pub fn format_binding_id(name: &HeaderName) -> String {
    format!("{BINDING_ID_PREFIX}{name}")
}
