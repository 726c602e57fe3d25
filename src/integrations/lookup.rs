//! Finds an applied integration by name.

use crate::config::{Config, Integration};
use crate::error::{Error, Result};
use crate::store::inbound::{IntegrationId, IntegrationStore};
use crate::text::closest;

pub fn get_integration<'a>(config: &'a Config, name: &str) -> Result<&'a Integration> {
    config.integrations.get(name).ok_or_else(|| {
        let help = match closest(name, config.integrations.keys().map(String::as_str)) {
            Some(suggestion) => format!("did you mean `{suggestion}`?"),
            None => {
                format!("add [integrations.{name}] to muse.toml and run `muse apply`; `muse status` lists the others")
            }
        };
        Error::usage(format!("no integration named {name} has been applied")).help(help)
    })
}

pub fn get_integration_of_kind<'a>(config: &'a Config, name: &str, kind: &str) -> Result<&'a Integration> {
    let integration = get_integration(config, name)?;
    if integration.get_kind_name() != kind {
        return Err(Error::usage(format!(
            "{name} is a {} integration, and this needs a {kind} one",
            integration.get_kind_name()
        ))
        .help("`muse status` lists each integration with its kind"));
    }
    Ok(integration)
}

/// Returns `None` if the integration is applied and has never run.
pub fn find_stored_id(
    store: &dyn IntegrationStore,
    config: &Config,
    name: &str,
    kind: &str,
) -> Result<Option<IntegrationId>> {
    get_integration_of_kind(config, name, kind)?;
    store.find_integration(name, kind)
}
