//! `[policy]` and `[retention]`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Period;

/// In order of strictness.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

/// Defaults for every connector.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// What happens to a read that no rule names.
    pub read: Verdict,
    /// What happens to a write that no rule names.
    pub write: Verdict,
    /// How long an asked request is held for an approval.
    pub wait: Period,
    /// A program and its arguments, run outside the sandbox when a request is asked.
    pub notify: Vec<String>,
    /// Whether allowed writes ask again once a session has been handed a low-trust observation or response.
    pub after_low_trust: AfterLowTrust,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            read: Verdict::Allow,
            write: Verdict::Ask,
            wait: Period::default(),
            notify: Vec::new(),
            after_low_trust: AfterLowTrust::Ask,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AfterLowTrust {
    Ask,
    Keep,
}

/// How long records are kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// Audit records older than this are removed.
    pub audit: Period,
    /// At this many MiB, reads and denials older than seven days are removed. If there are none, requests are refused.
    pub audit_max_mib: u64,
    /// Observations older than this are removed, once every consumer has acknowledged them.
    pub observations: Period,
    /// Runs older than this leave an integration's history.
    pub history: Period,
}

impl Default for Retention {
    fn default() -> Self {
        let days = |days: u64| Period::seconds(days * 86_400);
        Self { audit: days(90), audit_max_mib: 1024, observations: days(365), history: days(30) }
    }
}
