//! Validates a config file together with the files that it includes and the user's accounts that it names.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::resolve::resolve_connector;
use super::validate::{find_config_problems, validate_config};
use crate::catalog::{Catalog, KIND_FILE_PREFIX};
use crate::config::{Config, ConfigFile, ConfigTree, ConnectorConfig, Problem, check_file, inherit_account_keys};
use crate::error::{Cause, Error, Result};

pub struct ComposedConfig {
    pub config: Config,
    /// The digest of each included file's text.
    pub included_digests: BTreeMap<PathBuf, String>,
    /// Also true if `config` lacks the table that names one.
    pub names_accounts: bool,
}

/// `accounts` are the connectors of the applied user config. With `None`, only the shape of a table that names one is checked.
pub fn compose_config(
    catalog: &Catalog,
    file: &ConfigFile,
    accounts: Option<&BTreeMap<String, ConnectorConfig>>,
) -> Result<ComposedConfig> {
    if !has_dependencies(file) {
        let config = validate_config(catalog, file)?;
        return Ok(ComposedConfig { config, included_digests: BTreeMap::new(), names_accounts: false });
    }
    let tree = ConfigTree::read_files(file.clone(), &|file| check_file(catalog, file, |_, _| Vec::new()).map(drop))?;
    let merged = toml::Value::Table(tree.merge_files());
    let mut config: Config = merged.clone().try_into().cause(|| "can't merge the included files")?;
    let (declared_count, names_accounts) = (config.connectors.len(), config.names_accounts());
    let mut problems = complete_account_tables(catalog, &mut config, accounts);
    problems.extend(find_config_problems(catalog, &config, config.connectors.len() == declared_count));
    problems.extend(config.find_table_problems());
    let problems: Vec<_> = problems.into_iter().map(|problem| tree.locate_problem(&merged, problem)).collect();
    for (index, file) in tree.list_files().enumerate().rev() {
        let own: Vec<_> = problems.iter().filter(|(owner, _)| *owner == index).map(|(_, it)| it.clone()).collect();
        if !own.is_empty() {
            let fallback = || Error::usage(format!("{} has a mistake", file.path.display()));
            return Err(check_file(catalog, file, |_, _| own).err().unwrap_or_else(fallback));
        }
    }
    let included_files = tree.list_files().rev().skip(1).chain(&tree.kind_files);
    let included_digests = included_files.map(|file| (file.path.clone(), file.digest())).collect();
    Ok(ComposedConfig { config, included_digests, names_accounts })
}

fn has_dependencies(file: &ConfigFile) -> bool {
    let Ok(table) = file.text.parse::<toml::Table>() else { return false };
    let mut connectors =
        table.get("connectors").and_then(toml::Value::as_table).into_iter().flat_map(toml::Table::values);
    let names_dependency = |connector: &toml::Value| {
        let has_prefix =
            |key, prefix| connector.get(key).and_then(toml::Value::as_str).is_some_and(|it| it.starts_with(prefix));
        has_prefix("credential", "user:") || has_prefix("kind", KIND_FILE_PREFIX)
    };
    table.contains_key("include") || connectors.any(names_dependency)
}

/// Removes a table whose account is missing, if it can't be resolved by itself.
fn complete_account_tables(
    catalog: &Catalog,
    config: &mut Config,
    accounts: Option<&BTreeMap<String, ConnectorConfig>>,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    config.connectors.retain(|name, table| {
        let Some(account_name) = table.get_account_name() else { return true };
        // The account's keys decide which of the table's rules can match.
        let Some(accounts) = accounts else { return false };
        if let Some(account) = accounts.get(account_name) {
            *table = inherit_account_keys(table, account_name, account);
            return true;
        }
        let is_complete = resolve_connector(catalog, name, table, &config.policy).is_ok();
        if !is_complete && !table.optional {
            let message = "the user config has no such account; add it there, and run `muse apply --user`".into();
            problems.push((vec!["connectors".into(), name.clone(), "credential".into()], message));
        }
        is_complete
    });
    problems
}
