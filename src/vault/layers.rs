//! What the user config and the organisation policy add to a project's applied state. None of it is stored.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::config::{IsolationStrength, Network};
use crate::connector::{Connector, ConnectorPolicy, OrganisationLayer};
use crate::error::{Error, Exit, Result};
use crate::url::Origin;

/// Starts the vault service of a user's credential that is only there to be scrubbed. No table's name has a colon.
pub const USER_SERVICE_PREFIX: &str = "user:";

#[derive(Clone, Default)]
pub struct Layers {
    pub organisations: Vec<Arc<OrganisationLayer>>,
    /// By the project's vault service.
    pub(super) accounts: BTreeMap<String, SharedAccount>,
    /// By vault service, each `credential_ttl`.
    pub(super) credential_ttls: BTreeMap<String, Duration>,
    /// The words of each command that the user config runs outside the sandbox.
    pub(super) user_commands: Vec<Vec<String>>,
    /// The state contains parts of the user's, so it must not be stored or exported.
    pub(super) has_user_state: bool,
}

/// An account of the user config that a project's connector names.
#[derive(Clone)]
pub(super) struct SharedAccount {
    pub name: String,
    /// The name of its credential in the user's vault.
    pub service: String,
    pub policy: ConnectorPolicy,
}

impl Layers {
    /// Whether the credential of `service` is in the user's vault.
    pub fn is_account(&self, service: &str) -> bool {
        self.accounts.contains_key(service)
    }

    /// Adds the rules of every layer to those of `connector`.
    pub fn restrict_connector(&self, connector: &mut Connector, network: &Network) {
        let is_loopback = |origin: &Origin| {
            let mut pins = network.resolve.iter().filter(|(name, _)| name.host == origin.host);
            let has_pin = pins.clone().any(|(name, _)| name.port.is_none_or(|port| port == origin.port));
            (has_pin || origin.host.is_loopback()) && pins.all(|(_, address)| address.ip().is_loopback())
        };
        self.organisations.iter().for_each(|layer| layer.restrict_connector(connector, &is_loopback));
        if let Some(SharedAccount { name, policy, .. }) = self.accounts.get(&connector.service) {
            connector.policy.add_account_layer(format!("the user config (account {name})"), policy.clone());
        }
    }

    /// The organisation policy with the highest `min_isolation`, if that is above `strength`.
    pub fn find_isolation_minimum(&self, strength: IsolationStrength) -> Option<&OrganisationLayer> {
        let strictest = self.organisations.iter().max_by_key(|layer| layer.policy.exec.min_isolation)?;
        (strictest.policy.exec.min_isolation > strength).then_some(strictest)
    }

    pub fn check_isolation(&self, strength: IsolationStrength) -> Result<()> {
        let Some(layer) = self.find_isolation_minimum(strength) else { return Ok(()) };
        let (minimum, actual) = (layer.policy.exec.min_isolation.as_str(), strength.as_str());
        Err(Error::new(Exit::DENIED, format!("{} requires isolation {minimum}, not {actual}", layer.name))
            .help(format!("run `muse exec --isolation {minimum}`")))
    }
}
