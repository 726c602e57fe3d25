//! Why a file gave no text.

use std::io;

use crate::extract::ExtractError;

#[derive(Debug, Clone, PartialEq)]
pub enum ReadError {
    /// It isn't a document.
    Rejected(String),
    /// It is a document that can't be parsed.
    Malformed(String),
    /// The cause isn't its content, so the next run retries it.
    Inaccessible(String),
    StillWritten,
}

impl From<io::Error> for ReadError {
    fn from(cause: io::Error) -> Self {
        Self::Inaccessible(format!("can't be read: {cause}"))
    }
}

impl From<ExtractError> for ReadError {
    fn from(error: ExtractError) -> Self {
        match error {
            ExtractError::Unsupported(reason) => Self::Rejected(reason),
            ExtractError::Malformed(reason) => Self::Malformed(reason),
            ExtractError::Io(cause) => cause.into(),
        }
    }
}
