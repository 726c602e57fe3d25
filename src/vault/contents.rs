//! What the vault holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Layers, Slot, Stamp};
use crate::catalog::Catalog;
use crate::config::{Config, ConfigFile, Integration};
use crate::connector::{self, Connector, Route, build_destination};
use crate::credential::provider::Reference;
use crate::credential::{Credential, Destination};
use crate::error::{Error, Result};
use crate::secret::{Secret, in_vault, random_hex};
use crate::text::closest;

/// The newest layout of [`AppliedState`] that this build reads, and the one that it writes.
///
/// It goes up with every field that is added, here or in the config: an older muse would drop what it doesn't know.
pub const FORMAT: u32 = 2;

/// What `muse apply` accepted, with the credentials that belong to it.
#[derive(Clone, Serialize, Deserialize)]
pub struct AppliedState {
    pub format: u32,
    /// With every path made absolute and free of symlinks.
    pub config: Config,
    /// The directory from which relative paths started. It may be another worktree of the project.
    pub root: PathBuf,
    /// Of the config file's text, and of what that text says.
    pub file_digest: String,
    pub meaning_digest: String,
    /// Of the text of each file that it includes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub included_digests: BTreeMap<PathBuf, String>,
    /// The bytes of `[network] ca_file`, as they were when applied.
    pub ca_pem: Option<String>,
    /// By vault service. To send one, get it from [`AppliedState::credential`].
    pub credentials: BTreeMap<String, Credential>,
    /// By vault service, one for each credential.
    pub bindings: BTreeMap<String, Binding>,
    /// Former ones too, or an agent could uncover a secret file by editing its name out of the config.
    pub sources: Vec<Reference>,
    /// The environment variables that `muse secret extract` removed from files, each with its vault service.
    #[serde(default)]
    pub extracted_variables: BTreeMap<String, String>,
    #[serde(with = "in_vault")]
    pub audit_key: Secret,
    /// Of the very file that this was read from.
    #[serde(skip)]
    pub stamp: Option<Stamp>,
    /// Empty unless this was loaded with [`Project::load_state`](super::Project::load_state).
    #[serde(skip)]
    pub layers: Layers,
    /// The kinds that `config` names.
    #[serde(skip, default = "Catalog::load_built_in")]
    pub catalog: Catalog,
}

/// Where a credential came from and where it may go.
#[derive(Clone, Serialize, Deserialize)]
pub struct Binding {
    pub destination: Destination,
    /// `None` if it was only ever enrolled by a command.
    pub source: Option<Reference>,
    /// Of what the source last gave. While that stays the same, a refreshed credential is left alone.
    pub source_digest: Option<String>,
    pub stored_at: Timestamp,
    /// Only for a source with a `credential_ttl`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_run: Option<CommandRun>,
}

/// The last run of a source's command.
#[derive(Clone, Serialize, Deserialize)]
pub struct CommandRun {
    /// Where its program was found. A later process may have another `PATH`, as under cron.
    pub program: Option<PathBuf>,
    pub finished_at: Timestamp,
    pub error: Option<String>,
}

impl AppliedState {
    pub(super) fn new(root: &Path, catalog: &Catalog) -> Self {
        Self {
            format: FORMAT,
            config: Config::default(),
            root: root.to_owned(),
            file_digest: String::new(),
            meaning_digest: String::new(),
            included_digests: BTreeMap::new(),
            ca_pem: None,
            credentials: BTreeMap::new(),
            bindings: BTreeMap::new(),
            sources: Vec::new(),
            extracted_variables: BTreeMap::new(),
            audit_key: Secret::new(random_hex(32)),
            stamp: None,
            layers: Layers::default(),
            catalog: catalog.clone(),
        }
    }

    /// Whether the config file, and each that it includes, still says what was applied.
    pub fn matches_file(&self, path: &Path) -> bool {
        let is_unchanged =
            |(path, digest): (&PathBuf, &String)| ConfigFile::read(path).is_ok_and(|it| it.digest() == *digest);
        self.included_digests.iter().all(is_unchanged)
            && ConfigFile::read(path).is_ok_and(|file| {
                file.digest() == self.file_digest || file.meaning().as_ref() == Some(&self.meaning_digest)
            })
    }

    /// The connector's credential, unless it was stored for another destination.
    ///
    /// An upgrade may have added routes. Before sending it on one, ask [`AppliedState::withholds`].
    pub fn get_credential(&self, connector: &Connector) -> Option<&Credential> {
        // An integration whose `credential` has left the file doesn't get the stored one.
        if let Some(name) = connector.service.strip_prefix(&Integration::get_service_name("")) {
            self.config.integrations.get(name)?.get_reference()?;
        }
        let credential = self.credentials.get(&connector.service)?;
        let bound = &self.bindings.get(&connector.service)?.destination;
        bound
            .covers_destination(&self.build_credential_destination(Some(connector), credential).intersect_routes(bound))
            .then_some(credential)
    }

    /// Whether the connector forwards the token of the agent's own login.
    pub fn uses_agent_login(&self, connector: &Connector) -> bool {
        connector.policy.agent_login && !self.credentials.contains_key(&connector.service)
    }

    /// Whether the connector's credential was applied without this route.
    pub fn withholds_credential(&self, connector: &Connector, route: &Route) -> bool {
        self.bindings
            .get(&connector.service)
            .is_some_and(|binding| !binding.destination.includes_route(&connector.bind_route(route)))
    }

    /// The secret of an integration that sends it nowhere, such as the key that signs a webhook.
    pub fn get_integration_secret(&self, name: &str) -> Option<&Secret> {
        self.config.integrations.get(name)?.get_reference()?;
        self.credentials.get(&Integration::get_service_name(name))?.token.as_ref()
    }

    /// Where `credential` would go if it were given to `connector`.
    pub fn build_credential_destination(&self, connector: Option<&Connector>, credential: &Credential) -> Destination {
        connector::build_credential_destination(connector, credential, &self.config.network, self.ca_pem.as_deref())
    }

    /// Where the slot's credential would go, leaving aside a token endpoint.
    pub fn build_slot_destination(&self, slot: &Slot) -> Destination {
        build_destination(slot.connector.as_ref(), None, &self.config.network, self.ca_pem.as_deref())
    }

    /// Stores a credential that a person gave, bound to the slot's applied destination. Says whether it replaced one.
    pub fn enrol_credential(&mut self, slot: &Slot, credential: Credential) -> bool {
        let binding = Binding {
            destination: self.build_credential_destination(slot.connector.as_ref(), &credential),
            source: slot.reference.clone(),
            source_digest: None,
            stored_at: Timestamp::now(),
            last_run: None,
        };
        self.bindings.insert(slot.service.clone(), binding);
        self.credentials.insert(slot.service.clone(), credential).is_some()
    }

    /// Says whether there was a credential to remove.
    pub fn remove(&mut self, service: &str) -> bool {
        self.bindings.remove(service);
        self.extracted_variables.retain(|_, owner| owner != service);
        self.credentials.remove(service).is_some()
    }

    /// Every applied connector: the declared ones, then those of integrations.
    pub fn resolve_connectors(&self) -> Result<Vec<Connector>> {
        let mut connectors = connector::resolve_connectors(&self.catalog, &self.config)?;
        connectors.iter_mut().for_each(|connector| self.layers.restrict_connector(connector, &self.config.network));
        Ok(connectors)
    }

    /// The declared connector `name`, without regard to the others.
    pub fn resolve_connector(&self, name: &str) -> Result<Connector> {
        let table = self.config.connectors.get(name).ok_or_else(|| create_unknown_connector_error(name, self))?;
        let mut connector = connector::resolve_connector(&self.catalog, name, table, &self.config.policy)?;
        self.layers.restrict_connector(&mut connector, &self.config.network);
        Ok(connector)
    }

    /// The slot of the applied connector or integration `name`.
    pub fn find_slot(&self, name: &str) -> Result<Slot> {
        Slot::find(&self.catalog, &self.config, name).map(|slot| self.restrict_slot(slot))
    }

    pub fn list_slots(&self) -> Result<Vec<Slot>> {
        Ok(Slot::list_all(&self.catalog, &self.config)?.into_iter().map(|slot| self.restrict_slot(slot)).collect())
    }

    fn restrict_slot(&self, mut slot: Slot) -> Slot {
        slot.connector.iter_mut().for_each(|connector| self.layers.restrict_connector(connector, &self.config.network));
        slot
    }

    /// Every variable and file that has been a source since the last prune. The agent must not read them.
    pub fn list_sources(&self) -> impl Iterator<Item = &Reference> {
        self.sources.iter()
    }

    /// The names of the variables among the sources.
    pub fn list_source_variables(&self) -> impl Iterator<Item = &str> {
        self.list_sources().filter_map(Reference::get_variable)
    }

    /// The `file:` sources and `[exec] hide`, both as they were applied and relative to the worktree `root`.
    pub fn list_hidden_paths(&self, root: &Path) -> Vec<PathBuf> {
        let mut moved = self.clone();
        moved.move_to(root);
        let files = self.list_sources().chain(moved.list_sources()).filter_map(Reference::get_path);
        files.chain(&self.config.exec.hide).chain(&moved.config.exec.hide).cloned().collect()
    }

    /// Whether `muse secret extract` has removed an assignment of the credential of `service` from a file.
    pub fn is_extracted(&self, service: &str) -> bool {
        self.extracted_variables.values().any(|owner| owner == service)
    }

    /// Everything that must be scrubbed.
    pub fn list_secrets(&self) -> impl Iterator<Item = &Secret> {
        self.credentials.values().flat_map(Credential::list_secrets)
    }

    /// Follows the project to another directory.
    pub fn move_to(&mut self, root: &Path) {
        let bound = self.bindings.values_mut().filter_map(|binding| binding.source.as_mut());
        let sources = bound.chain(&mut self.sources).filter_map(Reference::get_path_mut);
        let mut included: Vec<_> = std::mem::take(&mut self.included_digests).into_iter().collect();
        let included_paths = included.iter_mut().map(|(path, _)| path);
        for path in self.config.list_paths_mut().into_iter().chain(sources).chain(included_paths) {
            if let Ok(inside) = path.strip_prefix(&self.root) {
                *path = root.components().chain(inside.components()).collect();
            }
        }
        self.included_digests = included.into_iter().collect();
        self.root = root.to_owned();
    }
}

pub fn create_unknown_connector_error(name: &str, applied: &AppliedState) -> Error {
    let help = match closest(name, applied.config.connectors.keys().map(String::as_str)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`muse status` lists the connectors; a new one needs `muse apply`".into(),
    };
    Error::usage(format!("no connector named {name} is applied")).help(help)
}
