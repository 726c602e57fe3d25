//! The grants that a request or a WebSocket depends on while it is in flight.

use std::sync::Arc;

use super::blocking::run_blocking;
use super::consent::{Consent, Permission};
use super::denial::Denial;
use super::snapshot::PolicySnapshot;
use crate::connector::Connector;
use crate::error::Result;
use crate::protocol::Class;

pub struct Grants {
    consent: Arc<Consent>,
    standing_ids: Vec<String>,
    /// Of the grants that exist only for this request, and are deleted with it.
    owned_ids: Vec<String>,
}

impl Grants {
    pub fn from_permission(consent: &Arc<Consent>, permission: &Permission) -> Self {
        let (standing_ids, owned_ids) = (permission.standing.clone(), permission.spent.clone());
        Self { consent: consent.clone(), standing_ids, owned_ids }
    }

    /// For a WebSocket. Without a `standing` grant it gets one of its own, which `muse grants` lists.
    pub async fn register_websocket(
        consent: &Arc<Consent>,
        snapshot: &Arc<PolicySnapshot>,
        connector: &Connector,
        class: Class,
        path: &str,
        standing: Vec<String>,
    ) -> Result<Self, Denial> {
        let shared_consent = consent.clone();
        if !standing.is_empty() {
            return Ok(Self { consent: shared_consent, standing_ids: standing, owned_ids: Vec::new() });
        }
        let (snapshot, connector, path) = (snapshot.clone(), connector.clone(), path.to_owned());
        query_consent(consent, move |consent| {
            let id = consent.register_socket(&connector, &snapshot.applied, class, &path)?;
            Ok(Self { consent: shared_consent, standing_ids: Vec::new(), owned_ids: vec![id] })
        })
        .await
    }

    pub fn list_ids(&self) -> impl Iterator<Item = &String> {
        self.standing_ids.iter().chain(&self.owned_ids)
    }
}

impl Drop for Grants {
    fn drop(&mut self) {
        // Should this not happen, the grants permit nothing, and end with the session.
        if !self.owned_ids.is_empty()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let (consent, ids) = (self.consent.clone(), std::mem::take(&mut self.owned_ids));
            runtime.spawn_blocking(move || consent.delete_grants(&ids));
        }
    }
}

/// The database may be locked by another process, which must not stall every other request.
pub async fn query_consent<T: Send + 'static>(
    consent: &Arc<Consent>,
    query: impl FnOnce(&Consent) -> Result<T> + Send + 'static,
) -> Result<T, Denial> {
    let consent = consent.clone();
    Ok(run_blocking(move || query(&consent)).await?)
}
