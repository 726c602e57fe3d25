//! What is applied, in a form that an agent may see too.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::Verdict;
use crate::credential::Destination;
use crate::credential::provider::Reference;
use crate::credential::provider::Resolution;
use crate::error::Result;
use crate::vault::source::resolve_credential;
use crate::vault::{AppliedState, Project, Slot, USER_SERVICE_PREFIX};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ConnectorStatus {
    #[serde(flatten)]
    pub credential: CredentialStatus,
    pub kind: String,
    /// The variables that hold its surrogate.
    pub env: Vec<String>,
    pub read: Verdict,
    pub write: Verdict,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CredentialStatus {
    pub name: String,
    pub service: String,
    /// `stored`, `not enrolled`, `not needed`, `needs rebind`, or `unused` once its table has left the config.
    pub credential: String,
    pub source: Option<String>,
    /// Its `file:` source no longer holds what was applied.
    pub source_changed: bool,
    pub destination: String,
    pub stored_at: Option<Timestamp>,
}

pub fn connectors(project: &Project, applied: &AppliedState) -> Result<Vec<ConnectorStatus>> {
    let status = |slot: Slot| {
        let credential = CredentialStatus::of(project, applied, &slot);
        let connector = slot.connector.filter(|connector| !connector.private)?;
        let (kind, env) = (connector.kind.name.clone(), connector.env);
        Some(ConnectorStatus { credential, kind, env, read: connector.policy.read, write: connector.policy.write })
    };
    Ok(applied.list_slots()?.into_iter().filter_map(status).collect())
}

/// Those of connectors and integrations, then those that nothing uses.
pub fn credentials(project: &Project, applied: &AppliedState) -> Result<Vec<CredentialStatus>> {
    let slots = applied.list_slots()?;
    let own = applied.bindings.iter().filter(|(service, _)| !service.starts_with(USER_SERVICE_PREFIX));
    let unused = own.filter(|(service, _)| slots.iter().all(|slot| slot.service != **service));
    let unused = unused.map(|(service, binding)| CredentialStatus {
        name: service.clone(),
        service: service.clone(),
        credential: "unused".into(),
        source: binding.source.as_ref().map(Reference::get_label),
        source_changed: false,
        destination: Destination::default().to_string(),
        stored_at: Some(binding.stored_at),
    });
    Ok(slots.iter().map(|slot| CredentialStatus::of(project, applied, slot)).chain(unused).collect())
}

impl CredentialStatus {
    fn of(project: &Project, applied: &AppliedState, slot: &Slot) -> Self {
        let binding = applied.bindings.get(&slot.service);
        let credential = match (binding, &slot.connector) {
            (None, _) if slot.works_without_credential() => "not needed",
            (None, _) => "not enrolled",
            (Some(_), Some(connector)) if applied.get_credential(connector).is_none() => "needs rebind",
            (Some(_), _) => "stored",
        };
        let file =
            slot.reference.as_ref().filter(|reference| reference.get_path().is_some() && !reference.has_side_effects());
        let source_changed = file.is_some_and(|file| match resolve_credential(project, slot, file) {
            Resolution::Found { value: credential, .. } => {
                binding.and_then(|binding| binding.source_digest.as_ref()) != Some(&credential.compute_digest())
            }
            Resolution::Empty(_) | Resolution::Failed(_) | Resolution::Invalid(_) => binding.is_some(),
            // People delete the file once the vault has the secret.
            Resolution::Unavailable(_) => false,
        });
        let destination =
            binding.map_or_else(|| applied.build_slot_destination(slot), |binding| binding.destination.clone());
        Self {
            name: slot.name.clone(),
            service: slot.service.clone(),
            credential: credential.into(),
            source: slot.reference.as_ref().map(Reference::get_label),
            source_changed,
            destination: destination.to_string(),
            stored_at: binding.map(|binding| binding.stored_at),
        }
    }

    pub fn summary(&self) -> String {
        format!("{}{}", self.credential, if self.source_changed { " (its file has changed)" } else { "" })
    }
}
