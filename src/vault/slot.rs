//! The tables of a config that take a credential.

use crate::catalog::Catalog;
use crate::config::{Config, Integration};
use crate::connector::{Connector, resolve_connectors};
use crate::credential::provider::Reference;
use crate::error::{Error, Result};
use crate::text::closest;

/// A connector, or an integration that has a credential of its own.
#[derive(Clone)]
pub struct Slot {
    /// The name of its table.
    pub name: String,
    /// The name of its credential in the vault.
    pub service: String,
    pub reference: Option<Reference>,
    pub optional: bool,
    /// `None` where the secret is never sent, as with a webhook's key.
    pub connector: Option<Connector>,
}

impl Slot {
    pub fn list_all(catalog: &Catalog, config: &Config) -> Result<Vec<Self>> {
        let connectors = resolve_connectors(catalog, config)?;
        let declared = connectors.iter().filter(|connector| !connector.private).filter_map(|connector| {
            let table = config.connectors.get(&connector.name)?;
            Some(Self {
                name: connector.name.clone(),
                service: connector.service.clone(),
                reference: table.credential.clone(),
                optional: table.optional,
                connector: Some(connector.clone()),
            })
        });
        let integrations = config.integrations.iter().filter_map(|(name, integration)| {
            let service = Integration::get_service_name(name);
            Some(Self {
                name: name.clone(),
                reference: Some(integration.get_reference()?.clone()),
                optional: false,
                connector: connectors.iter().find(|connector| connector.service == service).cloned(),
                service,
            })
        });
        Ok(declared.chain(integrations).collect())
    }

    pub fn find(catalog: &Catalog, config: &Config, name: &str) -> Result<Self> {
        let slots = Self::list_all(catalog, config)?;
        slots.iter().find(|slot| slot.has_name(name)).cloned().ok_or_else(|| {
            let error = Error::usage(format!("no connector or integration named {name} takes a credential"));
            match closest(name, slots.iter().map(|slot| slot.name.as_str())) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.help("declare it in muse.toml, then run `muse apply`"),
            }
        })
    }

    pub fn works_without_credential(&self) -> bool {
        self.reference.is_none() && self.connector.as_ref().is_some_and(Connector::works_without_credential)
    }

    /// Fails if its credential belongs to the user config, which a project can't change.
    pub fn check_ownership(&self) -> Result<()> {
        let Some(account) = self.reference.as_ref().and_then(Reference::get_account_name) else { return Ok(()) };
        Err(Error::usage(format!("{} uses the account {account} of the user config", self.name))
            .help(format!("run this command with `--user`, and with the name {account}")))
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.name == name || self.service == name
    }
}

/// The commands that give `name` a credential.
pub fn format_enrol_commands(name: &str, connector: Option<&Connector>) -> String {
    match connector.is_some_and(Connector::has_login) {
        true => format!("`muse secret set {name}` or `muse login {name}`"),
        false => format!("`muse secret set {name}`"),
    }
}
