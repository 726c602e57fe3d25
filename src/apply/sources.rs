//! The environment variables and files that hold plaintext secrets.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use super::{Change, Proposal};
use crate::credential::provider::Reference;
use crate::fs::resolve_real_path;
use crate::vault::AppliedState;

/// Adds the proposed sources to those that the sandbox hides. Returns the files that a prune exposes in the project.
pub fn track_sources(after: &mut AppliedState, proposal: &Proposal, prune: bool) -> Vec<Change> {
    let proposed = proposal.slots.iter().filter_map(|(slot, _)| slot.reference.as_ref());
    let bound = after.bindings.values().filter_map(|binding| binding.source.as_ref());
    // A file that was replaced by a symlink is hidden at the symlink's target.
    let resolve_source = |source: &Reference| match source.get_path() {
        Some(path) => Some(Reference::File(resolve_real_path(&after.root, path))),
        None => source.get_variable().map(|_| source.clone()),
    };
    let in_use: BTreeSet<_> = proposed.chain(bound).filter_map(resolve_source).collect();
    let known: BTreeSet<_> = after.sources.iter().filter_map(resolve_source).collect();
    after.sources = in_use.union(&known).cloned().collect();
    let dropped = after.sources.extract_if(.., |source| prune && !in_use.contains(source));
    let exposed = dropped.filter_map(|source| match source {
        Reference::File(path) if path.starts_with(&after.root) && path.exists() => Some(path),
        _ => None,
    });
    let change = |path: PathBuf| Change {
        key: "exec.hide".into(),
        from: path.to_string_lossy().into(),
        to: Value::Null,
        widens: true,
    };
    exposed.map(change).collect()
}
