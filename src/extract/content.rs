//! A document's bytes, decoded at most once however many formats inspect them.

use std::borrow::Cow;
use std::cell::OnceCell;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// How much the charset detector reads, from the first non-ASCII byte.
const MAX_SAMPLE_BYTES: usize = 64 * 1024;

pub struct Content<'a> {
    pub bytes: &'a [u8],
    text: OnceCell<Option<Cow<'a, str>>>,
}

impl<'a> Content<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, text: OnceCell::new() }
    }

    /// Returns `None` for binary data.
    pub fn get_text(&self) -> Option<&str> {
        self.text.get_or_init(|| decode_text(self.bytes)).as_deref()
    }

    /// Like [`Self::get_text`], without a copy.
    pub fn into_text(self) -> Option<Cow<'a, str>> {
        self.text.into_inner().unwrap_or_else(|| decode_text(self.bytes))
    }
}

fn decode_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = crate::text::decode(bytes).unwrap_or_else(|| {
        // The detector is slow, and ASCII carries no information for it.
        let sample_length = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + MAX_SAMPLE_BYTES);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[..sample_length], sample_length == bytes.len());
        // A few letters fit many encodings. The hint resolves those cases to Windows-1252.
        detector.guess(Some(b"fr"), Utf8Detection::Deny).decode(bytes).0
    });
    memchr::memchr(0, text.as_bytes()).is_none().then_some(text)
}
