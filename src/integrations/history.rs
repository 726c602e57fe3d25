//! Each integration's past runs.

use super::lookup::get_integration;
use crate::config::Config;
use crate::error::Result;
use crate::store::inbound::{IntegrationStore, RunRecord};

/// Oldest first.
pub fn list_runs(store: &dyn IntegrationStore, config: &Config, name: &str) -> Result<Vec<RunRecord>> {
    let integration = store.find_integration(name, get_integration(config, name)?.get_kind_name())?;
    integration.map_or(Ok(Vec::new()), |id| store.list_runs(id))
}
