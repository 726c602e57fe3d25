//! Finds fields in a multipart body of any size.
//!
//! Every occurrence of the delimiter starts a part, so each part that a lenient server finds is found too.

use std::io::{self, BufRead, Read};

use memchr::memmem::Finder;

use super::result::create_parse_error;
use crate::protocol::multipart::Part;

/// Of a part's start, which has to contain its headers.
const MAX_PART_START_BYTES: usize = 16 * 1024;
const MAX_VALUE_BYTES: usize = 64;
const READ_BYTES: u64 = 64 * 1024;

/// Calls `on_match` with the value of each part whose name `is_match` accepts, or with "" if it is long or encoded.
pub fn scan_parts(
    mut body: impl BufRead,
    boundary: &str,
    is_match: impl Fn(&str) -> bool,
    mut on_match: impl FnMut(&str),
) -> io::Result<()> {
    if boundary.is_empty() {
        return Err(create_parse_error());
    }
    let delimiter = format!("--{boundary}");
    let finder = Finder::new(&delimiter);
    // `part_start` is `None` in the preamble.
    let (mut window, mut part_start) = (Vec::new(), None::<Vec<u8>>);
    let mut inspect_part = |part_start: Option<Vec<u8>>| match part_start {
        Some(bytes) if bytes.trim_ascii_end() != b"--" => {
            let Some((name, part)) =
                Part::parse_start(&bytes).and_then(|part| Some((part.find_field_name()?.to_string(), part)))
            else {
                return if may_name_method(&bytes) { Err(create_parse_error()) } else { Ok(()) };
            };
            if is_match(&name) {
                let is_plain = part.body.len() <= MAX_VALUE_BYTES && !part.is_encoded();
                on_match(str::from_utf8(part.body).ok().filter(|_| is_plain).unwrap_or_default().trim());
            }
            Ok(())
        }
        _ => io::Result::Ok(()),
    };
    loop {
        let is_end = body.by_ref().take(READ_BYTES).read_to_end(&mut window)? == 0;
        let mut offset = 0;
        for index in finder.find_iter(&window) {
            append_to_part(&mut part_start, &window[offset..index]);
            inspect_part(part_start.replace(Vec::new()))?;
            offset = index + delimiter.len();
        }
        // The last bytes may be the start of a delimiter.
        let end = if is_end { window.len() } else { window.len().saturating_sub(delimiter.len() - 1).max(offset) };
        append_to_part(&mut part_start, &window[offset..end]);
        window.drain(..end);
        if is_end {
            return inspect_part(part_start);
        }
    }
}

/// Whether some server could find a method override in the headers of a part that doesn't parse.
fn may_name_method(part_start: &[u8]) -> bool {
    let headers = match memchr::memmem::find(part_start, b"\r\n\r\n") {
        Some(length) => &part_start[..length],
        None if part_start.len() < MAX_PART_START_BYTES => part_start,
        None => return true,
    };
    // Quotes, backslashes and folded lines can split a name, and the other markers encode or continue one.
    let is_kept = |byte: &u8| byte.is_ascii_graphic() && !b"\"'\\".contains(byte);
    let text: String =
        headers.iter().copied().filter(is_kept).map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    ["method", "%", "=?", "name*"].iter().any(|marker| text.contains(marker))
}

fn append_to_part(part_start: &mut Option<Vec<u8>>, bytes: &[u8]) {
    if let Some(start) = part_start {
        start.extend_from_slice(&bytes[..bytes.len().min(MAX_PART_START_BYTES - start.len())]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_that_does_not_parse_fails_only_if_it_may_name_a_method() {
        let create_part = |parameters: &str| {
            format!("--B\r\nContent-Disposition: form-data; {parameters}\r\n\r\nDELETE\r\n--B--\r\n")
        };
        for (body, is_clean) in [
            (create_part(r#"name="file"; filename="a\"b.txt""#), true),
            (create_part(r#"name="file"; filename="report name=1.txt""#), true),
            (create_part("name=file") + "an epilogue", true),
            (create_part("name=file").replace("DELETE", "--Binner\r\nContent-Type: text/plain\r\n\r\ntext"), true),
            (create_part(r#"name="_me\thod"; filename="a\"b""#), false),
            (create_part(r#"name="file"; filename="a name=_method""#), false),
        ] {
            let mut has_match = false;
            let result = scan_parts(body.as_bytes(), "B", |name| name == "_method", |_| has_match = true);
            assert_eq!(result.is_ok() && !has_match, is_clean, "{body}");
        }
    }
}
