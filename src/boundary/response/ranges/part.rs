//! A range that a service returned: its Content-Range, and its header in a `multipart/byteranges` body.

use std::io;
use std::ops::Range;

use http::HeaderValue;
use memchr::memmem;

const MAX_HEADER_BYTES: usize = 16 * 1024;

#[derive(Clone)]
pub struct ContentRange {
    pub range: Range<u64>,
    /// Of the whole object.
    pub size: Option<u64>,
}

impl ContentRange {
    /// Parses `bytes FIRST-LAST/SIZE`, where the size may be `*`.
    pub fn parse(text: &str) -> Option<Self> {
        let (range, size) = text.strip_prefix("bytes")?.trim_start_matches([' ', '=']).split_once('/')?;
        let (first, last) = range.split_once('-')?;
        let range = first.trim().parse().ok()?..last.trim().parse::<u64>().ok()?.checked_add(1)?;
        let size = if size.trim() == "*" { None } else { Some(size.trim().parse().ok()?) };
        (!range.is_empty() && size.is_none_or(|size| range.end <= size)).then_some(Self { range, size })
    }

    pub fn is_whole_object(&self) -> bool {
        self.range.start == 0 && Some(self.range.end) == self.size
    }

    /// The positions that have `margin` bytes of context, or the object's edge, on each side.
    pub fn get_scrubbable_range(&self, margin: u64) -> Range<u64> {
        let Range { start, end } = self.range;
        let start = if start == 0 { 0 } else { start.saturating_add(margin) };
        start..start.max(if Some(end) == self.size { end } else { end.saturating_sub(margin) })
    }
}

pub struct PartHeader {
    pub(super) content_range: ContentRange,
    pub(super) content_type: Option<HeaderValue>,
    /// With the delimiter before it and the empty line after it.
    pub(super) length: usize,
}

impl PartHeader {
    /// Parses the header at the start of `bytes`. Returns `None` if it is incomplete.
    pub fn parse(bytes: &[u8]) -> io::Result<Option<Self>> {
        let invalid = || io::Error::other("a part of the multipart/byteranges body has no valid Content-Range");
        let bytes = &bytes[..bytes.len().min(MAX_HEADER_BYTES)];
        let start = bytes.len() - bytes.trim_ascii_start().len();
        let Some(end) = memmem::find(&bytes[start..], b"\r\n\r\n").map(|index| start + index) else {
            return if bytes.len() < MAX_HEADER_BYTES { Ok(None) } else { Err(invalid()) };
        };
        let text = String::from_utf8_lossy(&bytes[start..end]);
        let find_value = |expected: &str| {
            let mut fields = text.lines().filter_map(|line| line.split_once(':'));
            fields.find(|(name, _)| name.eq_ignore_ascii_case(expected)).map(|(_, value)| value.trim())
        };
        let Some(content_range) = find_value("content-range") else {
            // The closing delimiter, and an epilogue.
            return if text.lines().next().is_some_and(|line| line.ends_with("--")) {
                Ok(None)
            } else {
                Err(invalid())
            };
        };
        let content_range = ContentRange::parse(&content_range.to_ascii_lowercase()).ok_or_else(invalid)?;
        let content_type = find_value("content-type").and_then(|value| value.parse().ok());
        Ok(Some(Self { content_range, content_type, length: end + 4 }))
    }
}
