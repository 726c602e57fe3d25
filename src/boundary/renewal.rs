//! Runs a credential's command before a request, when its `credential_ttl` has passed.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex};

use super::snapshot::{Snapshot, SnapshotCache};
use crate::connector::Connector;
use crate::sentinel::{Denial, run_blocking};
use crate::sync::lock;
use crate::vault::{is_renewal_due, renew_credential};

#[derive(Default)]
pub struct CredentialRenewer {
    /// By vault service. Requests queue here, so that only one occupies a blocking thread.
    locks: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl CredentialRenewer {
    /// A state in which the connector's credential is no older than its `credential_ttl`, or its command has failed.
    pub async fn renew_if_due(
        &self,
        snapshots: &SnapshotCache,
        snapshot: Arc<Snapshot>,
        connector: &Connector,
    ) -> Result<Arc<Snapshot>, Denial> {
        match is_renewal_due(&snapshot.applied, &connector.service) {
            true => Box::pin(self.renew_credential(snapshots, snapshot, connector)).await,
            false => Ok(snapshot),
        }
    }

    async fn renew_credential(
        &self,
        snapshots: &SnapshotCache,
        seen: Arc<Snapshot>,
        connector: &Connector,
    ) -> Result<Arc<Snapshot>, Denial> {
        let service_lock = lock(&self.locks).entry(connector.service.clone()).or_default().clone();
        let guard = service_lock.lock_owned().await;
        let current = snapshots.load_current()?;
        if !is_renewal_due(&current.applied, &connector.service) {
            return Ok(current);
        }
        let (project, service) = (snapshots.project.clone(), connector.service.clone());
        let name = connector.get_credential_name().to_owned();
        run_blocking(move || {
            let _guard = guard;
            // For the user and not the agent, since it quotes the command's stderr.
            if let Some(error) = renew_credential(&project, &seen.applied, &service)? {
                let _ = writeln!(std::io::stderr(), "error: {name} keeps its stored credential: {error}");
            }
            Ok(())
        })
        .await?;
        Ok(snapshots.load_current()?)
    }
}
