//! What is planned outside the sandbox, and written to the agent's home inside it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::document::Table;
use crate::catalog::{Recipe, SettingsFile};

/// Paths are relative to the agent's home.
#[derive(Clone, Default)]
pub struct AgentSetup {
    pub recipes: Vec<&'static Recipe>,
    pub(super) files: BTreeMap<PathBuf, CopiedFile>,
    pub(super) settings: Vec<CopiedSettings>,
}

#[derive(Clone)]
pub(super) struct CopiedFile {
    pub contents: Vec<u8>,
    pub is_executable: bool,
}

#[derive(Clone)]
pub(super) struct CopiedSettings {
    pub path: PathBuf,
    pub recipe: &'static Recipe,
    pub rules: &'static SettingsFile,
    pub user_values: Table,
}
