//! Removing what integrations that left the config have stored.

use super::mirror_directory::{get_mirror_directory, remove_directory};
use crate::config::Config;
use crate::error::Result;
use crate::store;
use crate::store::inbound::{InboundStore, IntegrationEntry, IntegrationId};
use crate::vault::Project;

/// An integration that is stored but no longer declared.
#[derive(Debug, Clone)]
pub struct OrphanedIntegration {
    id: IntegrationId,
    pub name: String,
    pub kind: String,
    /// How many of its observations are still kept.
    pub observations: i64,
}

/// The integrations that have left `config`, but not the store.
pub fn list_orphans(project: &Project, config: &Config) -> Result<Vec<OrphanedIntegration>> {
    match project.read_stamp() {
        Ok(_) => find_orphans(&*store::open_inbound_store(&project.state_dir)?, config),
        // Nothing has been applied.
        Err(_) => Ok(Vec::new()),
    }
}

fn find_orphans(store: &dyn InboundStore, config: &Config) -> Result<Vec<OrphanedIntegration>> {
    let mut orphans = Vec::new();
    for IntegrationEntry { id, name, kind } in store.list_integrations()? {
        if config.integrations.get(&name).is_none_or(|declared| declared.get_kind_name() != kind) {
            orphans.push(OrphanedIntegration { id, name, kind, observations: store.count_observations(id)? });
        }
    }
    Ok(orphans)
}

/// Deletes every orphan with its observations, source state, history and mirror. It is safe to repeat after a crash.
pub fn delete_orphans(project: &Project) -> Result<Vec<OrphanedIntegration>> {
    // Under the vault's lock, or it could delete what another apply has just brought back.
    project.update(|applied| {
        let store = store::open_inbound_store(&project.state_dir)?;
        let orphans = find_orphans(&*store, &applied.config)?;
        for orphan in &orphans {
            remove_directory(&get_mirror_directory(&project.state_dir, orphan.id))?;
            store.delete_integration(orphan.id)?;
        }
        Ok(orphans)
    })
}
