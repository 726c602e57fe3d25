//! The token as the value of one query parameter.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::url::Url;

/// Stored, so it never changes. The parameter's name follows it.
const BINDING_ID_PREFIX: &str = "in the query parameter ";

/// Everything but RFC 3986's unreserved characters. The scrubber knows this spelling of a secret.
pub const ESCAPED_IN_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn format_binding_id(name: &str) -> String {
    format!("{BINDING_ID_PREFIX}{name}")
}

/// The first value of the parameter `name`, and `url` without that parameter.
pub fn split_url(name: &str, url: &Url) -> Option<(String, Url)> {
    let value = url.fields().find(|(key, _)| key == name)?.1.into_owned();
    let mut remainder = url.clone();
    remainder.remove_fields(|key| key == name);
    Some((value, remainder))
}

/// The path and query of `url`, with `token` as the last parameter.
pub fn format_target(name: &str, url: &Url, token: &str) -> String {
    let separator = url.query().map_or("?", |query| if query.is_empty() { "" } else { "&" });
    format!("{}{separator}{name}={}", url.target(), utf8_percent_encode(token, ESCAPED_IN_COMPONENT))
}
