//! HTTP Basic (RFC 7617).

use base64::prelude::{BASE64_STANDARD, Engine};

/// Stored, so it never changes.
pub const BINDING_ID: &str = "by HTTP Basic";

/// `token` is the password, or without a `username` the user name.
pub fn format_value(username: Option<&str>, token: &str) -> String {
    let pair = username.map_or_else(|| format!("{token}:"), |username| format!("{username}:{token}"));
    format!("Basic {}", BASE64_STANDARD.encode(pair))
}

/// The `user:password` in a header's `value`.
pub fn decode_basic(value: &str) -> Option<String> {
    let (_, encoded) = value.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
    String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()
}
