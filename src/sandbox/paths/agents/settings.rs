//! Derives the agent's settings from one of the user's settings files.

use std::path::Path;

use serde_json::Value;

use super::copier::{Copier, read_source};
use super::document::{Table, list_strings, merge_tables, parse_table, remove_key, select_values};
use super::masking::SettingsFilter;
use super::references::{Referrer, copy_reference, copy_scripts, may_follow_references};
use crate::catalog::SettingsFile;
use crate::error::{Error, Result};

const MAX_SETTINGS_BYTES: u64 = 64 << 20;

/// The values of the file at the canonical path `real`, without credentials. `Err` has the reason why there are none.
pub fn read_user_values(copier: &mut Copier, rules: &SettingsFile, real: &Path) -> Result<Table, String> {
    let (bytes, _) = read_source(real, MAX_SETTINGS_BYTES).map_err(|cause| cause.to_string())?;
    let mut values = parse_table(&rules.file, &bytes).ok_or("its syntax is invalid")?;
    if !rules.keep.is_empty() {
        let mut kept = Table::new();
        for dotted_key in &rules.keep {
            merge_tables(&mut kept, &extract_key(&values, dotted_key, &copier.builder.layout.working_directory));
        }
        values = kept;
    }
    let mut filter = SettingsFilter { detector: copier.detector, changed_keys: Vec::new() };
    filter.filter_table(&mut values, "");
    filter.changed_keys.dedup();
    if !filter.changed_keys.is_empty() {
        let keys = filter.changed_keys.join(", ");
        copier.report_credentials(real, format!("kept credentials in {} from the agent: {keys}", real.display()));
    }
    rules.remove.iter().for_each(|dotted_key| remove_key(&mut values, dotted_key));
    Ok(values)
}

/// Also copies the files that the settings point to. Fails for an invalid file, whose deny rules would be lost.
pub fn copy_settings(copier: &mut Copier, rules: &SettingsFile, referrer: Referrer) -> Result<Table> {
    // A file that is mostly state is hidden as a credential, and only its `keep` keys are read.
    let is_state = !rules.keep.is_empty();
    let real = match is_state {
        true => copier.canonicalize_path(referrer.source),
        false => copier.resolve_source(referrer.source),
    };
    let Some(real) = real else { return Ok(Table::new()) };
    let mut values = match read_user_values(copier, rules, &real) {
        Ok(values) => values,
        Err(reason) => {
            let message = format!("can't copy the settings in {}: {reason}", referrer.source.display());
            if !is_state {
                return Err(Error::failed(message)
                    .help("correct the file, or set `settings = false` in the agent's table under `[exec.agents]`"));
            }
            copier.builder.layout.notes.push(message);
            Table::new()
        }
    };
    let mut included = Vec::new();
    if may_follow_references(copier, referrer.source) {
        for dotted_key in &rules.commands {
            for command in select_values(&mut values, dotted_key).into_iter().flat_map(list_strings) {
                *command = copy_scripts(copier, referrer, command)?;
            }
        }
        for dotted_key in &rules.paths {
            for text in select_values(&mut values, dotted_key).into_iter().flat_map(list_strings) {
                *text = copy_named_paths(copier, referrer, text, rules.inclusion_prefix.as_deref())?;
                included.push(text.clone());
            }
        }
    }
    if let Some(prefix) = &rules.inclusion_prefix {
        let is_unresolved = |text: &String| text.contains(prefix) && !included.contains(text);
        remove_members(&mut values, &is_unresolved);
    }
    Ok(values)
}

/// `text` is one path, or has inclusions that start with `prefix`.
fn copy_named_paths(copier: &mut Copier, referrer: Referrer, text: &str, prefix: Option<&str>) -> Result<String> {
    let Some(prefix) = prefix.filter(|prefix| text.contains(prefix)) else {
        return copy_reference(copier, referrer, text, Path::exists);
    };
    let mut rewritten = text.to_owned();
    for (reference, _) in text.split(prefix).skip(1).filter_map(|rest| rest.split_once('}')) {
        let replacement = copy_reference(copier, referrer, reference, Path::is_file)?;
        rewritten = rewritten.replace(&format!("{prefix}{reference}}}"), &format!("{prefix}{replacement}}}"));
    }
    Ok(rewritten)
}

/// Removes each member whose string, or one of whose array's strings, `is_removed`.
fn remove_members(table: &mut Table, is_removed: &dyn Fn(&String) -> bool) {
    table.retain(|_, value| match value {
        Value::Object(inner) => {
            remove_members(inner, is_removed);
            true
        }
        _ => !list_strings(value).into_iter().any(|text| is_removed(text)),
    });
}

/// A table with only `dotted_key`, in which `{project}` matches `working_directory` and its ancestors.
fn extract_key(table: &Table, dotted_key: &str, working_directory: &Path) -> Table {
    let (first, rest) = dotted_key.split_once('.').unwrap_or((dotted_key, ""));
    let is_match = |key: &str| if first == "{project}" { working_directory.starts_with(key) } else { key == first };
    let extract_member = |(key, value): (&String, &Value)| {
        if rest.is_empty() {
            return Some((key.clone(), value.clone()));
        }
        let inner = extract_key(value.as_object()?, rest, working_directory);
        (!inner.is_empty()).then(|| (key.clone(), inner.into()))
    };
    table.iter().filter(|(key, _)| is_match(key)).filter_map(extract_member).collect()
}
