//! A new credential is stored beside the old one until it has been checked, so a crash in between loses neither.

use std::sync::Arc;

use super::refresh::TRIAL_MARK as MARK;
use crate::boundary::snapshot::{Substitutions, rename_credential};
use crate::boundary::wiring::{Boundary, Options};
use crate::credential::Credential;
use crate::error::{Error, Result};
use crate::secret::{Secret, sha256_hex};
use crate::vault::{AppliedState, Project, Slot};

pub struct Trial {
    pub slot: Slot,
    /// Its name in the vault meanwhile.
    pub service: String,
    given_refresh_token: Option<Secret>,
}

impl Trial {
    /// The same credential gets the same name, and so finds what an earlier trial has refreshed it to.
    pub fn begin(applied: &mut AppliedState, slot: &Slot, credential: &Credential) -> Self {
        let id = sha256_hex(format!("{}{}", applied.audit_key.expose(), credential.compute_digest()).as_bytes());
        let service = format!("{}{MARK}{}", slot.service, &id[..8]);
        let earlier = applied.credentials.get(&service).unwrap_or(credential).clone();
        applied.enrol_credential(&Slot { service: service.clone(), ..slot.clone() }, earlier);
        Self { slot: slot.clone(), service, given_refresh_token: refresh_token(credential).cloned() }
    }

    /// The only boundary that uses these credentials.
    pub fn create_boundary(trials: &[Self], project: &Project, options: Options) -> Result<Arc<Boundary>> {
        let names: Vec<_> = trials.iter().map(|trial| (trial.slot.service.clone(), trial.service.clone())).collect();
        Boundary::with_substitutions(
            project.clone(),
            project.load_state()?,
            options,
            Substitutions { credentials: names, unknown_hosts: None },
        )
    }

    /// Puts the credential in its slot, and says whether it replaced one.
    pub fn accept(&self, applied: &mut AppliedState) -> Result<bool> {
        let Slot { name, service, .. } = &self.slot;
        let replaces = applied.credentials.contains_key(service);
        if !rename_credential(applied, &self.service, service) {
            return Err(Error::failed(format!("another command changed {name} meanwhile")).help("try again"));
        }
        let start = format!("{service}{MARK}");
        applied.credentials.retain(|other, _| !other.starts_with(&start));
        applied.bindings.retain(|other, _| !other.starts_with(&start));
        Ok(replaces)
    }

    /// Forgets the credential, unless the check spent its refresh token and this is the only copy of the next one.
    /// Says whether it was kept.
    pub fn reject(&self, applied: &mut AppliedState) -> bool {
        let now = applied.credentials.get(&self.service).and_then(refresh_token);
        let is_only_copy = now.is_some() && now != self.given_refresh_token.as_ref();
        if !is_only_copy {
            applied.remove(&self.service);
        }
        is_only_copy
    }
}

fn refresh_token(credential: &Credential) -> Option<&Secret> {
    credential.oauth.as_ref()?.refresh_token.as_ref()
}
