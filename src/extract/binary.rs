//! Detects and describes binary data.

use encoding_rs::Encoding;
use infer::MatcherType;

/// How much of a file decides whether the rest is read. It reaches the signature of an ISO image.
pub const PREFIX_BYTES: u64 = 64 * 1024;
const ISO_SIGNATURE: (usize, &[u8]) = (0x8001, b"CD001");

/// A file signature alone is not enough: a text file may begin with "MZ" or "BM".
pub fn is_binary(prefix: &[u8]) -> bool {
    let is_control = |byte: &u8| matches!(byte, 0..=8 | 14..=25 | 28..=31);
    match str::from_utf8(prefix) {
        _ if Encoding::for_bom(prefix).is_some() => false,
        Err(invalid) if invalid.error_len().is_some() => {
            prefix.iter().any(is_control) || infer::archive::is_bz2(prefix)
        }
        _ => memchr::memchr(0, prefix).is_some() || infer::archive::is_ar(prefix),
    }
}

/// Returns the reason for rejecting `bytes`.
pub fn describe_binary(bytes: &[u8]) -> String {
    if bytes.get(ISO_SIGNATURE.0..).is_some_and(|rest| rest.starts_with(ISO_SIGNATURE.1)) {
        return "a disk image (iso)".into();
    }
    let kind = infer::get(bytes).map(|kind| (kind.matcher_type(), kind.extension()));
    let Some((class, extension)) = kind.filter(|(class, _)| *class != MatcherType::Text) else {
        return "binary data; if it is UTF-16 without a byte order mark, save it as UTF-8".into();
    };
    let (description, advice) = match (class, extension) {
        (_, "qcow2") => ("a disk image", ""),
        (_, "sqlite" | "dcm" | "der") => ("binary data", ""),
        (MatcherType::Doc | MatcherType::Book, _) | (_, "epub") => {
            ("a binary document", ": save it as PDF, HTML or text")
        }
        (MatcherType::App, _) => ("an executable", ""),
        (MatcherType::Archive, _) => ("an archive", ""),
        (MatcherType::Image, _) => ("a binary image", ""),
        _ => ("binary data", ""),
    };
    format!("{description} ({extension}){advice}")
}
