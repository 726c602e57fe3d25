//! The top-level table of `muse.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ConnectorConfig, Egress, Exec, Integration, Network, Policy, Problem, Retention};
use crate::credential::provider::Reference;
use crate::fs::resolve_real_path;

/// What an agent may reach, and what reaches it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Files that this one is merged over when it is applied. Each path starts at this file's directory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    pub policy: Policy,
    /// Accounts that the agent uses without holding their credentials.
    pub connectors: BTreeMap<String, ConnectorConfig>,
    pub egress: Egress,
    pub network: Network,
    pub exec: Exec,
    /// Sources that `muse poll` and `muse serve` turn into observations.
    pub integrations: BTreeMap<String, Integration>,
    pub retention: Retention,
}

impl Config {
    /// The problems that each table has by itself.
    pub fn find_table_problems(&self) -> Vec<Problem> {
        let prefix_keys = |prefix: &[&str], (keys, message): Problem| {
            (prefix.iter().map(|key| key.to_string()).chain(keys).collect(), message)
        };
        let mut problems: Vec<Problem> =
            self.exec.find_problems().into_iter().map(|problem| prefix_keys(&["exec"], problem)).collect();
        for (name, integration) in &self.integrations {
            let own_problems = integration.find_problems(name).into_iter();
            problems.extend(own_problems.map(|problem| prefix_keys(&["integrations", name], problem)));
        }
        problems
    }

    /// The connectors whose `credential_ttl` would have no effect, or run a command for each request.
    pub fn find_ttl_problems(&self) -> Vec<Problem> {
        let problems = self.connectors.iter().filter_map(|(name, table)| {
            let ttl = table.credential_ttl?;
            let message = match table.credential.as_ref().and_then(Reference::list_command_words) {
                None => "only a `cmd:` or `op://` credential is read again; remove this key",
                Some(_) if ttl.0.as_secs() == 0 => "write `1s` or more",
                Some(_) => return None,
            };
            Some((vec!["connectors".into(), name.clone(), "credential_ttl".into()], message.into()))
        });
        problems.collect()
    }

    /// Whether a connector uses an account of the user config.
    pub fn names_accounts(&self) -> bool {
        self.connectors.values().any(|table| table.get_account_name().is_some())
    }

    /// Makes every path absolute and free of symlinks, starting from `root`.
    pub fn resolve_paths(&mut self, root: &Path) {
        for path in self.list_paths_mut() {
            *path = resolve_real_path(root, path);
        }
    }

    pub fn list_paths_mut(&mut self) -> Vec<&mut PathBuf> {
        let references = self.connectors.values_mut().filter_map(|connector| connector.credential.as_mut());
        let mut paths: Vec<_> = references.filter_map(Reference::get_path_mut).collect();
        paths.extend(&mut self.network.ca_file);
        paths.extend(self.exec.list_paths_mut());
        paths.extend(self.integrations.values_mut().flat_map(Integration::list_paths_mut));
        paths
    }
}
