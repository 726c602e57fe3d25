//! PDF documents.

use super::content::Content;
use super::extractor::{ExtractError, ExtractedText, Extractor};

pub struct Pdf;

impl Extractor for Pdf {
    fn get_format_name(&self) -> &'static str {
        "PDF"
    }

    fn get_media_type(&self) -> &'static str {
        "application/pdf"
    }

    fn accepts_prefix(&self, prefix: &[u8]) -> bool {
        prefix.trim_ascii_start().starts_with(b"%PDF-")
    }

    fn matches_content(&self, content: &Content) -> bool {
        self.accepts_prefix(content.bytes)
    }

    fn extract_text(&self, content: Content) -> Result<ExtractedText, ExtractError> {
        match pdf_extract::extract_text_from_mem(content.bytes) {
            Ok(text) => Ok(text.into()),
            Err(cause) => Err(ExtractError::Malformed(format!("the PDF is damaged or needs a password: {cause}"))),
        }
    }
}
