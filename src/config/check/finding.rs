//! A mistake, and its position in the file.

use std::ops::Range;

/// The keys that lead to a value. A list item's key is its index.
pub type KeyPath = Vec<String>;

pub struct Finding {
    pub path: KeyPath,
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

#[derive(Default)]
pub struct Findings {
    pub list: Vec<Finding>,
    /// The byte ranges of the file that diagnostics must mask.
    pub hidden: Vec<Range<usize>>,
}

impl Finding {
    pub fn from_toml_error(cause: &toml::de::Error) -> Self {
        Self { path: Vec::new(), span: cause.span().unwrap_or(0..0), message: cause.message().to_owned(), help: None }
    }
}
