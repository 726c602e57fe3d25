//! The directories that have ever been writable to an agent, in any project. Each has an entry file in the ledger.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::sync::lock;
use crate::vault::list_ledger_entries;

/// The default is empty.
#[derive(Clone, Default)]
pub struct WritableRecord {
    ledger_directory: Option<PathBuf>,
    /// Most paths share their ancestors, so each is looked up once.
    cache: Arc<Mutex<HashMap<PathBuf, bool>>>,
}

impl WritableRecord {
    pub fn new(ledger_directory: Option<PathBuf>) -> Self {
        Self { ledger_directory, cache: Arc::default() }
    }

    /// Whether the canonical `path` or one of its ancestors has an entry. A failed lookup counts as an entry.
    pub fn contains_path(&self, path: &Path) -> bool {
        let Some(directory) = &self.ledger_directory else { return false };
        let has_entry =
            |path: &Path| list_ledger_entries(directory, path).iter().any(|it| it.try_exists().unwrap_or(true));
        let mut cache = lock(&self.cache);
        path.ancestors().any(|ancestor| *cache.entry(ancestor.to_owned()).or_insert_with(|| has_entry(ancestor)))
    }
}
