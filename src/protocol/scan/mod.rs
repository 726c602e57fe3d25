//! Searches a body of any size, in constant memory, for what changes its classification.

mod decode;
mod form;
mod gemini;
mod inference;
mod json;
mod multipart;
mod result;
mod scanner;

pub use decode::{decompress_whole, is_compressed};
pub use result::{ScanResult, ScanTarget};
pub use scanner::scan_body;
