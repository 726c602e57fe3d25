//! The error of the normalizer.

use std::fmt::{self, Display};

/// Why a URL was refused. It never quotes the URL, which may hold a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Invalid(pub(super) &'static str);

impl Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Invalid {}
