//! Finds fields in a URL-encoded form of any size.

use std::io::{self, BufRead};

/// Of a field's start. A method override in percent-encoded UTF-16 fits.
const MAX_FIELD_BYTES: usize = 256;

/// Calls `on_match` with the value of each field whose name `is_match` accepts, or with "" if the value is too long.
pub fn scan_fields(
    mut body: impl BufRead,
    is_match: impl Fn(&str) -> bool,
    mut on_match: impl FnMut(&str),
) -> io::Result<()> {
    let mut field = Vec::with_capacity(MAX_FIELD_BYTES);
    loop {
        let available = body.fill_buf()?;
        // Older servers also split at a semicolon.
        let separator_index = memchr::memchr2(b'&', b';', available);
        let (length, is_end) = (separator_index.unwrap_or(available.len()), available.is_empty());
        append_field_bytes(&mut field, &available[..length]);
        body.consume(length + usize::from(separator_index.is_some()));
        if separator_index.is_some() || is_end {
            if let Some((name, value)) = form_urlencoded::parse(&field).next()
                // PHP ends a name at a NUL, and UTF-16 puts one beside each letter.
                && (is_match(&name) || is_match(&remove_utf16_padding(&name)))
            {
                on_match(&if field.len() < MAX_FIELD_BYTES { remove_utf16_padding(&value) } else { String::new() });
            }
            field.clear();
        }
        if is_end {
            return Ok(());
        }
    }
}

/// Servers drop any amount of whitespace before a name, so it doesn't count towards [`MAX_FIELD_BYTES`].
fn append_field_bytes(field: &mut Vec<u8>, mut bytes: &[u8]) {
    while let [byte, rest @ ..] = bytes
        && field.len() < 3
    {
        field.push(*byte);
        if matches!(field[..], [b' ' | b'+' | b'\t' | b'\r' | b'\n' | 0] | [b'%', b'2', b'0']) {
            field.clear();
        }
        bytes = rest;
    }
    field.extend_from_slice(&bytes[..bytes.len().min(MAX_FIELD_BYTES - field.len())]);
}

/// Removes NULs, and a byte order mark that was decoded as UTF-8.
fn remove_utf16_padding(text: &str) -> String {
    let text = text.trim_start_matches(['\u{feff}', char::REPLACEMENT_CHARACTER]).replace('\0', "");
    percent_encoding::percent_decode_str(&text).decode_utf8_lossy().into_owned()
}
