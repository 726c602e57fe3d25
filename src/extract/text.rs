//! Plain text in any detectable charset.

use super::binary::is_binary;
use super::content::Content;
use super::extractor::{ExtractError, ExtractedText, Extractor};

pub struct PlainText;

impl Extractor for PlainText {
    fn get_format_name(&self) -> &'static str {
        "text file"
    }

    fn get_media_type(&self) -> &'static str {
        "text/plain"
    }

    fn accepts_prefix(&self, prefix: &[u8]) -> bool {
        !is_binary(prefix)
    }

    fn matches_content(&self, content: &Content) -> bool {
        content.get_text().is_some()
    }

    fn requires_subprocess(&self) -> bool {
        false
    }

    fn extract_text(&self, content: Content) -> Result<ExtractedText, ExtractError> {
        let text = content.into_text().unwrap_or_default();
        Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }.into())
    }
}
