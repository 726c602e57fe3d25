//! Opens files of the user's home under the names by which settings and `[exec]` refer to them.

use std::path::{Path, PathBuf};

use super::builder::LayoutBuilder;
use super::commands::CommandResolver;
use crate::sandbox::secret_detector::SecretDetector;
use crate::sandbox::untrusted_file::list_directory;

/// The directories of the home in which dotfile managers create symlinks.
const DOTFILE_DIRECTORIES: [&str; 3] = ["", ".config", ".local/share"];

/// A larger directory is not a set of hooks or templates.
const MAX_REFERENCED_ENTRIES: usize = 256;

/// An apply stores `configured_paths` in canonical form. This restores the symlinks in the home that lead to them.
pub fn restore_symlinked_names(builder: &mut LayoutBuilder, configured_paths: &[&PathBuf]) {
    let Some(home) = builder.real_home.clone().filter(|_| !configured_paths.is_empty()) else { return };
    let entries = DOTFILE_DIRECTORIES.iter().flat_map(|name| list_directory(&home.join(name)));
    for symlink in entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_symlink())).map(|entry| entry.path()) {
        let Some((target, _)) = builder.layout.resolve_path(&symlink) else { continue };
        for relative in configured_paths.iter().filter_map(|path| path.strip_prefix(&target).ok()) {
            allow_under_name(builder, &symlink.components().chain(relative.components()).collect::<PathBuf>());
        }
    }
}

/// Opens a file or directory that one of the user's settings names, unless it contains a stored secret.
pub fn allow_referenced_path(builder: &mut LayoutBuilder, path: &Path, detector: &SecretDetector) {
    let Some((real, _)) = builder.layout.resolve_path(path).filter(|(real, _)| !builder.is_too_broad(real)) else {
        return;
    };
    if builder.layout.get_access(&real).is_none() && !is_free_of_secrets(&real, detector) {
        let note = format!("{} is closed: it contains a stored credential, or can't be checked", path.display());
        return builder.layout.notes.push(note);
    }
    allow_under_name(builder, path);
    CommandResolver::new(builder, detector).follow_entries(&real, true);
}

/// Opens `path`, and gives it the same name in the agent's home that it has in the user's.
fn allow_under_name(builder: &mut LayoutBuilder, path: &Path) {
    let relative = builder.real_home.as_ref().and_then(|home| path.strip_prefix(home).ok());
    let relative = relative.filter(|relative| relative.iter().all(|name| name != ".."));
    if let (Some(real), Some(relative)) = (builder.allow_reading(path), relative) {
        builder.layout.home_symlinks.entry(relative.to_owned()).or_insert(Some(real));
    }
}

fn is_free_of_secrets(root: &Path, detector: &SecretDetector) -> bool {
    let mut pending = vec![root.to_owned()];
    for _ in 0..=MAX_REFERENCED_ENTRIES + 1 {
        let Some(path) = pending.pop() else { return true };
        match path.symlink_metadata() {
            Ok(metadata) if metadata.is_dir() => pending.extend(list_directory(&path).map(|entry| entry.path())),
            Ok(metadata) if !metadata.is_file() => {}
            _ if detector.file_contains_secret(&path).unwrap_or(true) => return false,
            _ => {}
        }
    }
    false
}
