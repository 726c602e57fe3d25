//! Validates a config file, including the checks that need resolved connectors.

use std::collections::HashMap;

use super::resolve::{resolve_connector, resolve_declared, resolve_shared_connector};
use super::rule_check::find_method_problem;
use super::table_check::find_table_problems;
use super::{Connector, Route};
use crate::catalog::Catalog;
use crate::config::{Config, ConfigFile, Problem, check_file};
use crate::error::Result;

/// The config in `file`, or an error that reports every mistake in it.
pub fn validate_config(catalog: &Catalog, file: &ConfigFile) -> Result<Config> {
    check_file(catalog, file, |config, has_all_connectors| find_config_problems(catalog, config, has_all_connectors))
}

pub(super) fn find_config_problems(catalog: &Catalog, config: &Config, has_all_connectors: bool) -> Vec<Problem> {
    let mut problems = config.find_ttl_problems();
    for (name, table) in &config.connectors {
        let table_problems = find_table_problems(catalog, name, table).into_iter();
        problems.extend(table_problems.map(|(keys, message)| (build_key_path(name, keys), message)));
    }
    problems.extend(find_conflicts(catalog, config));
    problems.extend(find_egress_problems(catalog, config));
    if has_all_connectors {
        problems.extend(find_shared_connector_problems(catalog, config));
    }
    problems
}

/// Connectors that use the same environment variable or vault service.
fn find_conflicts(catalog: &Catalog, config: &Config) -> Vec<Problem> {
    let (mut variables, mut services, mut problems) = (HashMap::new(), HashMap::new(), Vec::new());
    for (name, table) in &config.connectors {
        let Ok(connector) = resolve_declared(catalog, config, name, table) else { continue };
        let locate_key = |key: &str, is_set: bool| build_key_path(name, is_set.then(|| key.to_owned()));
        if let Some(other) = services.insert(connector.service, name) {
            let message = format!("`{name}` and `{other}` would share a credential; give each its own `workspace`");
            problems.push((locate_key("workspace", table.workspace.is_some()), message));
        }
        for variable in connector.env {
            if let Some(other) = variables.insert(variable.clone(), name).filter(|other| *other != name) {
                let message = format!("`{name}` and `{other}` both set {variable}; give each its own `env`");
                problems.push((locate_key("env", table.env.is_some()), message));
            }
        }
    }
    problems
}

fn find_egress_problems(catalog: &Catalog, config: &Config) -> Vec<Problem> {
    let create_problem =
        |key: &str, index: usize, message| (vec!["egress".into(), key.into(), index.to_string()], message);
    let mut problems = Vec::new();
    for (index, rule) in config.egress.read.iter().enumerate() {
        let message = rule.requests.iter().find_map(find_method_problem);
        problems.extend(message.map(|message| create_problem("read", index, message)));
    }
    for (index, tunnel) in config.egress.tunnel.iter().enumerate().filter(|(_, tunnel)| !tunnel.wildcard) {
        let is_own = |route: &Route| {
            let origin = route.base.origin();
            tunnel.host == origin.host && tunnel.port == Some(origin.port)
        };
        let mut connectors = config
            .connectors
            .iter()
            .filter_map(|(name, table)| resolve_connector(catalog, name, table, &config.policy).ok());
        if let Some(Connector { name, .. }) = connectors.find(|connector| connector.routes.iter().any(is_own)) {
            let message = format!("requests to this host go through the connector `{name}`; remove this entry");
            problems.push(create_problem("tunnel", index, message));
        }
    }
    problems
}

/// Integrations that can't use the connector that they name.
fn find_shared_connector_problems(catalog: &Catalog, config: &Config) -> Vec<Problem> {
    let declared =
        config.connectors.iter().map(|(name, table)| resolve_connector(catalog, name, table, &config.policy));
    let Ok(declared) = declared.collect::<Result<Vec<_>>>() else { return Vec::new() };
    let problems = config.integrations.iter().filter_map(|(name, integration)| {
        let error = resolve_shared_connector(name, integration, &declared).err()?;
        let key_path = vec!["integrations".into(), name.clone(), "connector".into()];
        Some((key_path, format!("{error}; {}", error.help.as_deref().unwrap_or_default())))
    });
    problems.collect()
}

fn build_key_path(name: &str, keys: impl IntoIterator<Item = String>) -> Vec<String> {
    ["connectors".to_owned(), name.to_owned()].into_iter().chain(keys).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::connector::resolve_connectors;

    #[test]
    fn every_kind_parses_and_its_starter_table_is_valid() {
        let catalog = Catalog::load_built_in();
        for name in catalog.list_kind_names() {
            let file = ConfigFile { path: "muse.toml".into(), text: catalog.get_kind(name).unwrap().starter.clone() };
            let config = validate_config(&catalog, &file).unwrap();
            assert_eq!(resolve_connectors(&catalog, &config).unwrap()[0].kind.name, name);
        }
    }
}
