//! The project's part of the layout: its directory and its git directory.

use std::fs;
use std::path::{Path, PathBuf};

use super::builder::LayoutBuilder;
use super::layout::Access;
use super::pointer_ledger::PointerLedger;
use crate::error::{Cause, Error, Result};
use crate::sandbox::git::{ALTERNATES_FILE, Repository, is_object_store, read_alternates};

/// Alternates may form a cycle, and the agent can write any number.
const MAX_ALTERNATES: usize = 32;

/// `writable` is `[exec] writable`.
pub fn allow_project(
    builder: &mut LayoutBuilder,
    project: &Path,
    repository: Option<&Repository>,
    writable: &[PathBuf],
    ledger: &mut PointerLedger,
) -> Result<()> {
    if builder.real_home.as_deref().unwrap_or(Path::new("/")).starts_with(project) {
        return Err(Error::failed(format!("the project {} holds your whole home", project.display()))
            .help("move muse.toml into the folder that the agent should work in, and apply it there"));
    }
    builder.layout.trees.insert(project.to_owned(), Access::Write);
    let Some(Repository { work_tree, git_directory, common_directory, unconfirmed }) = repository else {
        return Ok(());
    };
    // Once a project has had a repository of its own, deleting that must not expose the enclosing one.
    let marker = builder.layout.agent_home.with_extension("repository");
    if work_tree == project {
        if !marker.exists() {
            fs::write(&marker, "").cause(|| format!("can't write {}", marker.display()))?;
        }
    } else if marker.exists() || builder.is_too_broad(work_tree) {
        // Nor is a repository of dotfiles the project's.
        return Ok(());
    }
    let entry = work_tree.join(".git");
    if let Some(pointer) = unconfirmed {
        let is_open = git_directory.starts_with(project) || writable.iter().any(|it| git_directory.starts_with(it));
        let is_accepted = is_open
            || !pointer.is_foreign
                && !builder.is_too_broad(git_directory)
                && ledger.accept_pointer(builder, &entry, &pointer.written_target);
        if !is_accepted {
            builder.layout.notes.push(describe_refused_pointer(&entry, git_directory, "writable"));
            return Ok(());
        }
        // Adds the symlinks on the way.
        builder.allow_reading(&pointer.written_target);
    }
    // Were the rest of the work tree missing, `git commit -a` would record it as deleted.
    builder.layout.trees.entry(work_tree.clone()).or_insert(Access::Read);
    if *git_directory != entry && entry.is_file() {
        builder.protect_path(&entry);
    }
    builder.layout.trees.insert(common_directory.clone(), Access::Write);
    Ok(())
}

/// Opens for reading the object stores that `repository` borrows from, as after `git clone --shared`.
pub fn allow_alternates(builder: &mut LayoutBuilder, repository: &Repository, ledger: &mut PointerLedger) {
    let list_pointers = |store: &Path| {
        let pointer = store.join(ALTERNATES_FILE);
        Vec::from_iter(read_alternates(store).into_iter().map(|written_target| (pointer.clone(), written_target)))
    };
    if builder.layout.get_access(&repository.common_directory).is_none() {
        return;
    }
    let mut pending = list_pointers(&repository.common_directory.join("objects"));
    for _ in 0..MAX_ALTERNATES {
        let Some((pointer, written_target)) = pending.pop() else { return };
        let Ok(store) = written_target.canonicalize() else { continue };
        if builder.layout.get_access(&store).is_some()
            || is_object_store(&store) && ledger.accept_pointer(builder, &pointer, &written_target)
        {
            builder.allow_reading(&written_target);
            pending.extend(list_pointers(&store));
        } else {
            builder.layout.notes.push(describe_refused_pointer(&pointer, &store, "readable"));
        }
    }
}

fn describe_refused_pointer(pointer: &Path, target: &Path, key: &str) -> String {
    format!(
        "{} names {}, which is closed because an agent could have chosen it; if you did, add it to `[exec] {key}`",
        pointer.display(),
        target.display()
    )
}
