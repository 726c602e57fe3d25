//! Bounds the size of a record's text fields.

use std::borrow::Cow;

use crate::secret::sha256_hex;

/// The length of `\u0000`, the longest JSON escape of one byte.
const MAX_ESCAPE_BYTES: usize = 6;
const DIGEST_DIGITS: usize = 16;

/// Returns `text` if its JSON encoding, without quotes, has at most `max_bytes`. Otherwise returns a prefix followed by
/// the length and digest of `text`, within `max_bytes`. Scrub `text` first: a truncated secret no longer matches.
#[inline]
pub fn truncate_field(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes / MAX_ESCAPE_BYTES || measure_prefix(text, max_bytes) == text.len() {
        return Cow::Borrowed(text);
    }
    let marker = format!("…[{} bytes, sha256:{}]", text.len(), &sha256_hex(text.as_bytes())[..DIGEST_DIGITS]);
    let prefix_length = text.floor_char_boundary(measure_prefix(text, max_bytes.saturating_sub(marker.len())));
    Cow::Owned(format!("{}{marker}", &text[..prefix_length]))
}

/// Returns the number of leading bytes of `text` whose JSON encoding fits in `max_bytes`.
fn measure_prefix(text: &str, max_bytes: usize) -> usize {
    let mut encoded_length = 0;
    let overflow_index = text.bytes().position(|byte| {
        encoded_length += match byte {
            b'"' | b'\\' | b'\x08' | b'\x0c' | b'\n' | b'\r' | b'\t' => 2,
            ..b' ' => MAX_ESCAPE_BYTES,
            _ => 1,
        };
        encoded_length > max_bytes
    });
    overflow_index.unwrap_or(text.len())
}
