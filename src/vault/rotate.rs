//! Changing the master key. It is saved first, with the old one behind it, so every vault opens at every moment.

use std::fs;
use std::path::Path;

use age::DecryptError;

use super::format::damaged;
use super::{Home, Key, KeySource, KnownState, Project};
use crate::catalog::Catalog;
use crate::error::{Cause, Error, Result};

/// The outcome of encrypting every vault to the newest key.
#[derive(Default)]
pub struct ReencryptionReport {
    pub vault_count: usize,
    /// Each of these vaults is unchanged.
    pub failures: Vec<Error>,
}

/// Puts a new key in `file`, and encrypts `states` to it.
pub fn rotate_key(home: &Home, file: &Path, states: &[KnownState]) -> Result<ReencryptionReport> {
    let old = home.load_key()?;
    let _lock = crate::fs::lock_parent_directory(file)?;
    let target = KeySource::File(file.to_owned());
    if target.load()?.is_some_and(|there| !there.includes(&old)) {
        return Err(Error::usage(format!("{target} holds another key")).help("name a file that doesn't exist yet"));
    }
    let key = Key::generate();
    key.save(file, target.text()?.or(home.key.text()?).as_ref())?;
    reencrypt_vaults(&Home { key: target, ..home.clone() }, states)
}

/// Deletes the old keys from `file`, unless one of `states` may still need them.
pub fn prune_keys(home: &Home, file: &Path, states: &[KnownState]) -> Result<ReencryptionReport> {
    let _lock = crate::fs::lock_parent_directory(file)?;
    let report = reencrypt_vaults(home, states)?;
    if report.failures.is_empty() {
        home.load_key()?.save(file, None)?;
    }
    Ok(report)
}

fn reencrypt_vaults(home: &Home, states: &[KnownState]) -> Result<ReencryptionReport> {
    let key = home.load_key()?;
    let catalog = Catalog::load_built_in();
    let mut report = ReencryptionReport::default();
    for state in states {
        match reencrypt_vault(&Project::from_state(state, home, &catalog), &key) {
            Ok(done) => report.vault_count += usize::from(done),
            Err(error) => report.failures.push(error),
        }
    }
    Ok(report)
}

/// `false` for a vault that belongs to another key. Its text isn't parsed, so nothing in it can be lost.
fn reencrypt_vault(project: &Project, key: &Key) -> Result<bool> {
    let _lock = project.lock_vault()?;
    let vault = project.get_vault_path();
    match key.open(&fs::read(&vault).cause(|| format!("can't read the vault {}", vault.display()))?) {
        Ok(text) => project.write_text(&text, key).map(|()| true),
        Err(DecryptError::NoMatchingKeys) => Ok(false),
        Err(_) => Err(damaged(&vault)),
    }
}
