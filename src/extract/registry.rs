//! The list of formats, and the selection of one by content alone.

use std::time::Instant;

use super::binary::describe_binary;
use super::content::Content;
use super::extractor::{ExtractError, ExtractedText, Extractor};
use super::{html, pdf, subprocess, text};
use crate::error::Result;

/// The first match is used, so a specific format goes before a general one.
const EXTRACTORS: &[&dyn Extractor] = &[&pdf::Pdf, &html::Html, &text::PlainText];

/// Rejects a file by its first [`PREFIX_BYTES`](super::PREFIX_BYTES), so that a large binary isn't read to its end.
pub fn check_prefix(prefix: &[u8]) -> Result<(), ExtractError> {
    let is_accepted = EXTRACTORS.iter().any(|extractor| extractor.accepts_prefix(prefix));
    if is_accepted { Ok(()) } else { Err(ExtractError::Unsupported(describe_binary(prefix))) }
}

/// Returns the media type and the text.
pub fn extract_document(bytes: &[u8], deadline: Instant) -> Result<(&'static str, ExtractedText), ExtractError> {
    let content = Content::new(bytes);
    let extractor = find_extractor(&content).ok_or_else(|| ExtractError::Unsupported(describe_binary(bytes)))?;
    let ExtractedText { title, mut text } = if extractor.requires_subprocess() {
        subprocess::run_parser(extractor.get_format_name(), bytes, deadline)?.into()
    } else {
        extractor.extract_text(content)?
    };
    text.truncate(text.trim_end().len());
    text.drain(..text.len() - text.trim_start_matches('\n').len());
    if text.is_empty() && title.is_none() {
        return Err(ExtractError::Unsupported(if bytes.is_empty() { "empty" } else { "holds no text" }.into()));
    }
    Ok((extractor.get_media_type(), ExtractedText { title, text }))
}

/// Implements `muse extract`, the child process. Input that matches no such format is parsed as a PDF.
pub fn extract_from_stdin() -> Result<String> {
    subprocess::parse_stdin(|bytes| {
        let content = Content::new(bytes);
        let extractor = find_extractor(&content).filter(|extractor| extractor.requires_subprocess());
        Ok(extractor.unwrap_or(&pdf::Pdf).extract_text(content)?.text)
    })
}

fn find_extractor(content: &Content) -> Option<&'static dyn Extractor> {
    EXTRACTORS.iter().copied().find(|extractor| extractor.matches_content(content))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn extract_or_describe(bytes: &[u8]) -> Result<(&'static str, ExtractedText), String> {
        check_prefix(bytes).and_then(|()| extract_document(bytes, Instant::now())).map_err(|error| error.to_string())
    }

    #[test]
    fn text_is_decoded_and_newlines_are_normalized() {
        let expected = String::from("café crème\nsecond").into();
        assert_eq!(extract_or_describe(b"\ncaf\xe9 cr\xe8me\r\nsecond \r\n"), Ok(("text/plain", expected)));
    }

    #[test]
    fn html_takes_precedence_over_text() {
        let page = b"<html><title>Plan</title><script>run()</script><p>one<p>two";
        let expected = ExtractedText { title: Some("Plan".into()), text: "one\ntwo".into() };
        assert_eq!(extract_or_describe(page), Ok(("text/html", expected)));
    }

    #[test]
    fn pdf_is_accepted_although_it_is_binary() {
        let bytes = b"\n%PDF-1.7\0\xff\x01";
        check_prefix(bytes).unwrap();
        assert_eq!(find_extractor(&Content::new(bytes)).map(Extractor::get_media_type), Some("application/pdf"));
    }

    #[test]
    fn unsupported_content_is_rejected_with_a_reason() {
        assert_eq!(extract_or_describe(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), Err("a binary image (png)".into()));
        assert_eq!(extract_or_describe(b" \n"), Err("holds no text".into()));
        assert_eq!(extract_or_describe(b""), Err("empty".into()));
    }
}
