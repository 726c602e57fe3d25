//! The interface of a document format.

use std::{fmt, io};

use super::content::Content;

pub trait Extractor: Sync {
    /// As in `PDF`, for error messages.
    fn get_format_name(&self) -> &'static str;

    fn get_media_type(&self) -> &'static str;

    /// Whether a file that starts with `prefix` can have this format. If no format accepts it, the rest isn't read.
    fn accepts_prefix(&self, prefix: &[u8]) -> bool;

    fn matches_content(&self, content: &Content) -> bool;

    /// Whether [`Self::extract_text`] runs in a child process with resource limits, which returns no title.
    fn requires_subprocess(&self) -> bool {
        true
    }

    fn extract_text(&self, content: Content) -> Result<ExtractedText, ExtractError>;
}

#[derive(Debug, PartialEq)]
pub struct ExtractedText {
    pub title: Option<String>,
    pub text: String,
}

impl From<String> for ExtractedText {
    fn from(text: String) -> Self {
        Self { title: None, text }
    }
}

#[derive(Debug)]
pub enum ExtractError {
    /// The content has no supported format, or no text.
    Unsupported(String),
    /// The content has a supported format, and can't be parsed.
    Malformed(String),
    /// The child process couldn't be started, or timed out.
    Io(io::Error),
}

impl fmt::Display for ExtractError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported(reason) | Self::Malformed(reason) => f.write_str(reason),
            Self::Io(cause) => cause.fmt(f),
        }
    }
}

impl From<io::Error> for ExtractError {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}
