//! Writes the planned files to the agent's home. It runs confined, because the agent may have left anything there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::{Table, format_table, merge_tables, parse_table, remove_obsolete_keys, select_values};
use super::setup::{AgentSetup, CopiedSettings};
use crate::catalog::ListAddition;
use crate::error::{Cause, Result};
use crate::sandbox::environment::Environment;
use crate::sandbox::untrusted_file::read_file;

const MANIFEST_PATH: &str = ".muse/manifest.json";
/// Concurrent sessions each append an item, so earlier ones are kept, up to this many.
const MAX_LIST_LENGTH: usize = 100;

/// What the last session wrote, to tell what the user has since removed from what the agent has added.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    files: BTreeSet<String>,
    settings: BTreeMap<PathBuf, Table>,
}

pub fn install_agent_files(setup: &AgentSetup, home: &Path, environment: &Environment) -> Result<()> {
    if setup.recipes.is_empty() {
        return Ok(());
    }
    let write_file = |path: &Path, contents: &[u8], is_executable| {
        replace_file(home, path, contents, is_executable)
            .cause(|| format!("can't write {} in the agent's home {}", path.display(), home.display()))
    };
    let previous = read_file(&home.join(MANIFEST_PATH)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let previous: Manifest = previous.unwrap_or_default();
    let files = setup.files.keys().map(|path| path.to_string_lossy().into_owned()).collect();
    let mut manifest = Manifest { files, settings: BTreeMap::new() };
    previous.files.difference(&manifest.files).for_each(|path| remove_copy(home, path.as_ref()));
    for (path, file) in &setup.files {
        write_file(path, &file.contents, file.is_executable)?;
    }
    for settings in &setup.settings {
        let (path, managed) = (&settings.path, build_managed_values(settings, environment));
        let existing = read_file(&home.join(path)).ok().and_then(|bytes| parse_table(path, &bytes)).unwrap_or_default();
        let mut values = existing.clone();
        previous.settings.get(path).inspect(|previous| remove_obsolete_keys(&mut values, previous, &managed));
        merge_tables(&mut values, &managed);
        settings.rules.append.iter().for_each(|addition| append_items(&mut values, addition, environment));
        if values != existing {
            let text = format_table(path, &values).ok_or(io::Error::from(io::ErrorKind::InvalidData));
            write_file(path, text.cause(|| format!("can't serialize {}", path.display()))?.as_bytes(), false)?;
        }
        manifest.settings.insert(path.clone(), managed);
    }
    let manifest = serde_json::to_vec(&manifest).cause(|| format!("can't serialize {MANIFEST_PATH}"))?;
    write_file(MANIFEST_PATH.as_ref(), &manifest, false)
}

/// The user's values, and the recipe's over them.
fn build_managed_values(settings: &CopiedSettings, environment: &Environment) -> Table {
    let mut values = settings.user_values.clone();
    merge_tables(&mut values, &settings.rules.set);
    if settings.recipe.key_variables.iter().any(|name| environment.get(name).is_some_and(|value| !value.is_empty())) {
        merge_tables(&mut values, &settings.rules.set_with_key);
    }
    values
}

fn append_items(values: &mut Table, addition: &ListAddition, environment: &Environment) {
    let expand_item = |item: &String| match item.strip_prefix('{').and_then(|item| item.strip_suffix('}')) {
        Some(template) => {
            let (name, length) = template.split_once(':')?;
            let value = environment.get(name)?.to_str()?;
            value.get(value.len().saturating_sub(length.parse().ok()?)..).map(Value::from)
        }
        None => Some(Value::from(item.as_str())),
    };
    let tables = select_values(values, &addition.table).into_iter().filter_map(Value::as_object_mut);
    for table in tables.filter(|table| addition.required_key.as_ref().is_none_or(|key| table.contains_key(key))) {
        let Value::Array(list) = table.entry(&addition.key).or_insert(Value::Array(Vec::new())) else { continue };
        for item in addition.items.iter().filter_map(expand_item) {
            if !list.contains(&item) {
                list.push(item);
            }
        }
        list.drain(..list.len().saturating_sub(MAX_LIST_LENGTH));
    }
}

/// Removes the file, and the directories that it leaves empty. A symlink on the way may lead to the user's own files.
fn remove_copy(home: &Path, relative: &Path) {
    let path = home.join(relative);
    if path.starts_with(home) && path.canonicalize().is_ok_and(|real| real == path) && fs::remove_file(&path).is_ok() {
        let directories = path.ancestors().skip(1).take_while(|directory| *directory != home);
        let _ = directories.into_iter().try_for_each(fs::remove_dir);
    }
}

/// Atomic, since another session may be reading. Whatever is in place of a parent directory is removed first.
fn replace_file(home: &Path, relative: &Path, contents: &[u8], is_executable: bool) -> io::Result<()> {
    let mut path = home.to_owned();
    for component in relative.parent().into_iter().flatten() {
        path.push(component);
        if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let _ = fs::remove_file(&path);
            fs::create_dir_all(&path)?;
        }
    }
    let (directory, path) = (path, home.join(relative));
    let has_mode = || rustix::fs::access(&path, rustix::fs::Access::EXEC_OK).is_ok() == is_executable;
    if read_file(&path).is_ok_and(|existing| existing == contents) && has_mode() {
        return Ok(());
    }
    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        fs::remove_dir_all(&path)?;
    }
    let mode = if is_executable { 0o700 } else { 0o600 };
    let create_file = |path: &Path| fs::OpenOptions::new().write(true).create_new(true).mode(mode).open(path);
    let mut temporary = tempfile::Builder::new().make_in(directory, create_file)?;
    temporary.write_all(contents)?;
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}
