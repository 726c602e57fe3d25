//! An integration's table, of any kind.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Feed, Folder, Git, GitUrl, Polling, Prometheus, Trust, Webhook};
use crate::config::Period;
use crate::config::problem::{Problem, collect_problems};
use crate::credential::provider::Reference;

const SHORTEST_INTERVAL: Period = Period::seconds(30);
const LONGEST_TIMEOUT: Period = Period::seconds(86_400);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Integration {
    /// Each new document in a folder.
    Folder(Folder),
    /// Each new commit on a branch.
    Git(Git),
    /// Thresholds and large changes in Prometheus or VictoriaMetrics.
    Prometheus(Prometheus),
    /// Each new item in a list that a connector reads.
    Connector(Feed),
    /// Each signed delivery to `muse serve`.
    Webhook(Webhook),
}

impl Integration {
    /// The name of an integration's private connector, and of its credential in the vault.
    pub fn get_service_name(name: &str) -> String {
        format!("integration:{name}")
    }

    pub fn get_kind_name(&self) -> &'static str {
        match self {
            Self::Folder(_) => "folder",
            Self::Git(_) => "git",
            Self::Prometheus(_) => "prometheus",
            Self::Connector(_) => "connector",
            Self::Webhook(_) => "webhook",
        }
    }

    /// `None` for a webhook, which is pushed.
    pub fn get_polling(&self) -> Option<&Polling> {
        match self {
            Self::Folder(Folder { polling, .. })
            | Self::Git(Git { polling, .. })
            | Self::Prometheus(Prometheus { polling, .. })
            | Self::Connector(Feed { polling, .. }) => Some(polling),
            Self::Webhook(_) => None,
        }
    }

    pub fn is_enabled(&self) -> bool {
        match self {
            Self::Webhook(webhook) => webhook.enabled,
            _ => self.get_polling().is_some_and(|polling| polling.enabled),
        }
    }

    pub fn get_trust(&self) -> Trust {
        match self {
            Self::Folder(_) => Trust::Low,
            Self::Connector(feed) => feed.polling.trust.unwrap_or(Trust::Low),
            Self::Git(Git { polling, .. }) | Self::Prometheus(Prometheus { polling, .. }) => {
                polling.trust.unwrap_or(Trust::Source)
            }
            Self::Webhook(webhook) => webhook.trust.unwrap_or(Trust::Source),
        }
    }

    /// Its own credential, which is stored under [`Self::service`].
    pub fn get_reference(&self) -> Option<&Reference> {
        match self {
            Self::Git(Git { credential, .. })
            | Self::Prometheus(Prometheus { credential, .. })
            | Self::Webhook(Webhook { credential, .. }) => credential.as_ref(),
            Self::Folder(_) | Self::Connector(_) => None,
        }
    }

    /// The declared connector whose credential it uses.
    pub fn get_connector_name(&self) -> Option<&str> {
        match self {
            Self::Git(git) => git.connector.as_deref(),
            Self::Connector(feed) => Some(&feed.connector),
            _ => None,
        }
    }

    /// Whether its runs go through the boundary.
    pub fn uses_boundary(&self) -> bool {
        matches!(self, Self::Prometheus(_) | Self::Connector(_) | Self::Git(Git { url: GitUrl::Http(_), .. }))
    }

    /// The paths that are relative to the config file until they are applied.
    pub fn list_paths_mut(&mut self) -> Vec<&mut PathBuf> {
        match self {
            Self::Folder(Folder { path, .. }) | Self::Git(Git { url: GitUrl::File(path), .. }) => vec![path],
            Self::Git(Git { credential, .. })
            | Self::Prometheus(Prometheus { credential, .. })
            | Self::Webhook(Webhook { credential, .. }) => {
                credential.iter_mut().filter_map(Reference::get_path_mut).collect()
            }
            Self::Connector(_) => Vec::new(),
        }
    }

    /// What the types alone can't refuse.
    pub fn find_problems(&self, name: &str) -> Vec<Problem> {
        let mut problems = match self {
            Self::Folder(folder) => collect_problems([(
                folder.polling.trust == Some(Trust::Source),
                "trust",
                "anything can land in a folder, so its trust is always `low`: remove this key",
            )]),
            Self::Git(git) => git.find_problems(),
            Self::Prometheus(prometheus) => prometheus.find_problems(),
            Self::Connector(feed) => feed.find_problems(),
            Self::Webhook(webhook) => webhook.find_problems(),
        };
        if let Some(Polling { interval, timeout, .. }) = self.get_polling() {
            let too_often = format!("{name} can't run that often: write `{SHORTEST_INTERVAL}` or more");
            let timeouts = Duration::from_millis(1)..=LONGEST_TIMEOUT.0;
            problems.extend(collect_problems([
                (*interval < SHORTEST_INTERVAL, "interval", &too_often),
                (!timeouts.contains(&timeout.0), "timeout", "write a timeout between `1ms` and `1d`, such as `5m`"),
            ]));
        }
        problems
    }
}
