//! Paths: the form that is sent, and the loosest way in which a server might read it.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode_byte};

use super::Invalid;

/// Only what can't stand in a request line: signed URLs must keep their bytes.
pub(super) const ESCAPED_IN_QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

/// Servers behind proxies decode more than once; nothing real is nested deeper.
const MAX_DECODINGS: usize = 4;

/// Appends the normal form of `path` to the empty `out`.
pub(super) fn normalize(path: &str, out: &mut String) -> Result<(), Invalid> {
    let mut segments = path.strip_prefix('/').unwrap_or(path).split('/').peekable();
    while let Some(segment) = segments.next() {
        let start = out.len();
        out.push('/');
        push_segment(segment, out)?;
        match &out[start + 1..] {
            "." => out.truncate(start),
            ".." => out.truncate(out[..start].rfind('/').unwrap_or(0)),
            written => {
                if written.contains(['%', ';']) {
                    refuse_hidden_traversal(written)?;
                }
                continue;
            }
        }
        if segments.peek().is_none() {
            out.push('/');
        }
    }
    Ok(())
}

fn push_segment(segment: &str, out: &mut String) -> Result<(), Invalid> {
    let is_unreserved = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~');
    let mut bytes = segment.bytes();
    while let Some(byte) = bytes.next() {
        let (byte, may_stay) = if byte == b'%' {
            let mut digit = || bytes.next().and_then(|digit| char::from(digit).to_digit(16));
            let (high, low) = digit().zip(digit()).ok_or(Invalid("a % in a path starts an escape; write %25"))?;
            ((high * 16 + low) as u8, false)
        } else {
            (byte, b"!$&'()*+,;=:@".contains(&byte))
        };
        if may_stay || is_unreserved(byte) { out.push(byte.into()) } else { out.push_str(percent_encode_byte(byte)) }
    }
    Ok(())
}

/// `a%2F..%2Fb` and `..;` climb on some servers and not on others, so no one judgement fits them.
fn refuse_hidden_traversal(segment: &str) -> Result<(), Invalid> {
    let decoded = decode_fully(segment).ok_or(Invalid("the path is percent-encoded too many times over"))?;
    if decoded.contains(['\0', '\r', '\n']) {
        return Err(Invalid("the path holds an encoded NUL or line break"));
    }
    if pieces(&decoded).any(|piece| piece == "..") {
        return Err(Invalid("the path hides a `..` segment behind an escape or a semicolon"));
    }
    Ok(())
}

/// A normal path as the most forgiving server reads it: decoded, cut at either slash, without
/// `;parameters`, padding, empty segments or a trailing slash. A rule must hold for this reading too.
pub fn loose(path: &str) -> Cow<'_, str> {
    if !path.is_empty() && !path.contains(['%', ';']) && !path.contains("//") {
        return Cow::Borrowed(if path.len() > 1 { path.trim_end_matches('/') } else { path });
    }
    let decoded = decode_fully(path).unwrap_or_default();
    let segments: Vec<_> = pieces(&decoded).filter(|piece| !matches!(*piece, "" | ".")).collect();
    Cow::Owned(format!("/{}", segments.join("/")))
}

/// What remains of a path that starts with `//` for a server that parses it as a URL with an authority. The result
/// starts with exactly one slash.
pub fn strip_authority(path: &str) -> Option<&str> {
    let rest = path.strip_prefix("//")?.trim_start_matches('/');
    let Some(path) = rest.find('/').map(|index| &rest[index..]) else { return Some("/") };
    Some(&path[path.len() - path.trim_start_matches('/').len() - 1..])
}

/// The path for a server that merges slashes and decodes nothing. `None` if that is the exact or the loose reading.
pub fn merge_slashes(path: &str) -> Option<String> {
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    (path.contains("//") && path.contains(['%', ';'])).then(|| segments.flat_map(|segment| ["/", segment]).collect())
}

fn pieces(decoded: &str) -> impl Iterator<Item = &str> {
    decoded.split(['/', '\\']).map(|piece| piece.split(';').next().unwrap_or_default().trim())
}

fn decode_fully(text: &str) -> Option<String> {
    let mut text = text.to_owned();
    for _ in 0..=MAX_DECODINGS {
        match percent_decode_str(&text).decode_utf8_lossy() {
            Cow::Borrowed(_) => return Some(text),
            Cow::Owned(decoded) => text = decoded,
        }
    }
    None
}
