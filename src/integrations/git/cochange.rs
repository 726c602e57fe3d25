//! Which files change together. A poll only notes each commit's files, and pairs are counted when asked for.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::log::Commit;
use crate::config::Config;
use crate::error::Result;
use crate::integrations::lookup::find_stored_id;
use crate::store::inbound::{InboundStore, StateChange};

/// A commit of more files is a reformatting or an import, and says nothing of what belongs together.
const MAX_FILES: usize = 30;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cochange {
    pub path: String,
    pub other: String,
    /// How many commits changed both.
    pub count: u32,
}

/// The `limit` commonest pairs, in order: those with `path`, or all of them.
pub fn list_cochanges(
    store: &dyn InboundStore,
    config: &Config,
    name: &str,
    path: Option<&str>,
    limit: usize,
) -> Result<Vec<Cochange>> {
    let Some(integration) = find_stored_id(store, config, name, "git")? else {
        return Ok(Vec::new());
    };
    let path = path.map(|path| path.trim_start_matches("./"));
    // A commit has up to 435 pairs, so they are counted by number and not by name.
    let (mut numbers, mut counts) = (HashMap::<String, u32>::new(), HashMap::<(u32, u32), u32>::new());
    store.scan_changed_paths(integration, &mut |paths| {
        let mut paths: Vec<String> = serde_json::from_str(paths).unwrap_or_default();
        paths.sort_unstable_by(|a, b| (Some(&**a) != path, a).cmp(&(Some(&**b) != path, b)));
        paths.dedup();
        if path.is_some() && paths.first().map(String::as_str) != path {
            return;
        }
        let number = |path| {
            let next = numbers.len() as u32;
            *numbers.entry(path).or_insert(next)
        };
        let files: Vec<_> = paths.into_iter().map(number).collect();
        for (index, first) in files.iter().enumerate().take(if path.is_some() { 1 } else { MAX_FILES }) {
            files[index + 1..].iter().for_each(|second| *counts.entry((*first, *second)).or_default() += 1);
        }
    })?;
    let mut names = vec![""; numbers.len()];
    numbers.iter().for_each(|(name, number)| names[*number as usize] = name);
    let name = |number: u32| names[number as usize];
    let order = |&((first, second), count): &((u32, u32), u32)| (Reverse(count), name(first), name(second));
    let mut pairs = Vec::from_iter(counts);
    if limit < pairs.len() {
        pairs.select_nth_unstable_by_key(limit, order);
        pairs.truncate(limit);
    }
    pairs.sort_unstable_by_key(order);
    let named = |((path, other), count)| Cochange { path: name(path).into(), other: name(other).into(), count };
    Ok(pairs.into_iter().map(named).collect())
}

/// What to store for a commit that counts. A merge would count its branch's commits again.
pub(super) fn build_change(commit: &Commit) -> Option<StateChange> {
    let counts = !commit.is_merge() && (2..=MAX_FILES).contains(&commit.files.len());
    counts.then(|| StateChange::AddChangedPaths(serde_json::to_string(&commit.files).unwrap_or_default()))
}
