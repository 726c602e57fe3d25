//! The organisation policy: a file that only narrows what projects and the user config allow.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ConfigFile, EgressRule};
use crate::error::{Error, Result};
use crate::pattern::Pattern;
use crate::url::HostPattern;

/// Limits for every project on a machine.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OrganisationPolicy {
    /// Rules for every connector of a kind.
    pub kinds: BTreeMap<String, KindRules>,
    /// The most that `[egress]` and a connector's `base_url` can reach. Without this table there is no ceiling.
    pub egress: Option<EgressCeiling>,
    pub exec: ExecLimits,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KindRules {
    /// Requests that never pass.
    pub deny: Vec<Pattern>,
    /// Requests that need an approval, even where a project allows them.
    pub ask: Vec<Pattern>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EgressCeiling {
    /// A request without a connector must match one of these too.
    pub read: Vec<EgressRule>,
    /// A tunnel must match one of these too.
    pub tunnel: Vec<HostPattern>,
    /// The hosts that a connector's `base_url` or an integration's `url` may name, besides loopback.
    pub connectors: Vec<HostPattern>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExecLimits {
    /// The weakest level at which `muse exec` runs.
    pub min_isolation: IsolationStrength,
}

/// In ascending order.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum IsolationStrength {
    #[default]
    None,
    Landlock,
    Namespaces,
}

impl IsolationStrength {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Landlock => "landlock",
            Self::Namespaces => "namespaces",
        }
    }
}

impl OrganisationPolicy {
    pub fn read_file(path: &Path) -> Result<Self> {
        let ConfigFile { text, .. } = ConfigFile::read(path)?;
        toml::from_str(&text).map_err(|cause| {
            let line_number = text[..cause.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
            Error::usage(format!("line {line_number}: {}", cause.message()))
        })
    }
}
