//! Turns the bytes of a document into text.

mod binary;
mod content;
mod extractor;
mod html;
mod pdf;
mod registry;
mod subprocess;
mod text;

pub use binary::PREFIX_BYTES;
pub use extractor::{ExtractError, ExtractedText};
pub use registry::{check_prefix, extract_document, extract_from_stdin};
