//! The keys that several kinds of integration share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Period;

// The keys of every kind that is polled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Polling {
    /// The time from one run to the next: at least `30s`.
    pub interval: Period,
    /// A run that takes longer is stopped and recorded as failed.
    pub timeout: Period,
    /// `false` pauses the integration and keeps its place.
    pub enabled: bool,
    /// How far its text is trusted. The default is `low` for folders and connectors, and `source` for the rest.
    pub trust: Option<Trust>,
}

impl Default for Polling {
    fn default() -> Self {
        Self { interval: Period::seconds(300), timeout: Period::seconds(300), enabled: true, trust: None }
    }
}

/// Who could have written the text of an observation or a response.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    Source,
    Low,
}

impl Trust {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Low => "low",
        }
    }
}
