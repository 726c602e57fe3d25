//! The config that `muse init` writes, and the tables that `muse add` adds.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use super::merge::merge_toml;
use crate::catalog::{Catalog, get_recipe, list_recipe_names};
use crate::error::{Error, Result};
use crate::fs::build_write_error;
use crate::text::{closest, visible};

const INTEGRATIONS: [(&str, &str); 4] = [
    ("folder", include_str!("starter/folder.toml")),
    ("git", include_str!("starter/git.toml")),
    ("prometheus", include_str!("starter/prometheus.toml")),
    ("webhook", include_str!("starter/webhook.toml")),
];

/// The tables for `kind_names`, which name connector kinds, integration kinds or coding agents.
pub fn build_starter_tables(catalog: &Catalog, mut kind_names: Vec<String>) -> Result<String> {
    // An agent's recipe has the better table for the connector that it needs.
    kind_names.sort_by_key(|name| get_recipe(name).is_none());
    kind_names.iter().try_fold(String::new(), |tables, name| merge_toml(&tables, &find_starter(catalog, name)?))
}

/// Writes a new config file at `path`. If `tables` is empty, it gets examples.
///
/// `registries` maps hosts for `[egress] read` to where each was found.
pub fn create_starter_file(path: &Path, tables: &str, registries: &BTreeMap<String, String>) -> Result<()> {
    let tables = if tables.is_empty() { include_str!("starter/examples.toml") } else { tables };
    let start = merge_toml(include_str!("starter/header.toml"), &format_egress_table(registries))?;
    let text = merge_toml(&start, tables)?;
    File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => {
            Error::usage(format!("{} already exists", path.display())).help("`muse add KIND` adds to it")
        }
        _ => build_write_error(path, &cause),
    })
}

fn format_egress_table(registries: &BTreeMap<String, String>) -> String {
    let table = include_str!("starter/egress.toml");
    let lines: String =
        registries.iter().map(|(host, source)| format!("  \"{host}\",  # from {}\n", visible(source))).collect();
    if lines.is_empty() { table.to_owned() } else { format!("{table}read = [\n{lines}]\n") }
}

fn find_starter(catalog: &Catalog, kind: &str) -> Result<String> {
    let connector = || catalog.get_kind(kind).map(|kind| kind.starter.clone());
    let integration = || INTEGRATIONS.iter().find(|(name, _)| *name == kind).map(|(_, table)| table.to_string());
    get_recipe(kind).map(String::from).or_else(connector).or_else(integration).ok_or_else(|| {
        let others: Vec<_> = INTEGRATIONS.map(|(name, _)| name).into_iter().chain(list_recipe_names()).collect();
        let kinds = catalog.list_kind_names().chain(others.iter().copied());
        Error::usage(format!("there is no kind named {kind}")).help(match closest(kind, kinds) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("name one that `muse connectors list` shows, or one of {}", others.join(", ")),
        })
    })
}
