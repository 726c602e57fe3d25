//! What a scan searches for, and what it found.

use std::collections::BTreeSet;
use std::io;

use serde::{Deserialize, Serialize};

use crate::catalog::ProviderAction;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScanTarget {
    /// `_method` and its equivalents.
    MethodOverride,
    /// What an inference request tells the provider to do.
    Inference,
    /// The same, in Gemini's format.
    GeminiInference,
}

impl ScanTarget {
    pub const ALL: [Self; 3] = [Self::MethodOverride, Self::Inference, Self::GeminiInference];
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ScanResult {
    /// At most two distinct values. An empty one stands for a value that couldn't be read.
    pub(in crate::protocol) methods: Vec<String>,
    pub(in crate::protocol) actions: BTreeSet<ProviderAction>,
    /// The `type` of each declared tool.
    pub(in crate::protocol) tool_types: BTreeSet<String>,
    /// The scan stopped early, so the body may contain more.
    pub(in crate::protocol) is_unreadable: bool,
}

impl ScanResult {
    pub(in crate::protocol) fn new_unreadable() -> Self {
        Self { is_unreadable: true, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.methods.is_empty() && self.actions.is_empty() && self.tool_types.is_empty() && !self.is_unreadable
    }

    pub(super) fn add_method(&mut self, method: &str) {
        if self.methods.len() < 2 && !self.methods.iter().any(|known| known.eq_ignore_ascii_case(method)) {
            self.methods.push(method.to_owned());
        }
    }
}

pub(super) fn create_parse_error() -> io::Error {
    io::ErrorKind::InvalidData.into()
}
