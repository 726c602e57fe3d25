//! Scans the plugin directories and large files that a coding agent's recipe links instead of copying.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::context::ScanSettings;
use super::progress::Progress;
use crate::sandbox::git::{find_enclosing_git_directory, is_object_store};
use crate::sandbox::paths::{Access, LayoutBuilder};
use crate::sandbox::secret_detector::SecretDetector;
use crate::sandbox::untrusted_file::{list_directory, read_settings};
use crate::sandbox::walk::has_generated_name;

/// Hides each read-only file that has a credential or can't be checked, unless `[exec]` names the file itself.
pub fn hide_linked_secrets(builder: &mut LayoutBuilder, settings: &ScanSettings, detector: &SecretDetector) {
    let mut pending = Vec::from_iter(builder.linked_paths.iter().cloned());
    if pending.is_empty() {
        return;
    }
    let (mut cache, mut progress) = (Cache::load(settings.cache_directory.join("linked")), Progress::new());
    while let Some(path) = pending.pop() {
        let Ok(metadata) = path.symlink_metadata() else { continue };
        if metadata.is_dir() {
            pending.extend(list_scanned_entries(&path));
            continue;
        }
        let signature = settings.cache_key.sign_metadata(&metadata);
        if !metadata.is_file()
            || cache.confirm(signature)
            || builder.layout.get_access(&path) != Some(Access::Read)
            || builder.is_configured(&path)
        {
            continue;
        }
        progress.count_item();
        let note = match file_contains_credential(&path, detector) {
            Ok(false) => {
                cache.insert(signature);
                continue;
            }
            Ok(true) => format!("hid {}, which holds a credential", path.display()),
            Err(cause) => format!("hid {}, which can't be checked for credentials: {cause}", path.display()),
        };
        builder.layout.notes.push(note);
        builder.layout.hidden.insert(path);
    }
    cache.save();
}

/// Omits git's compressed objects, and the packages in a dependency directory.
fn list_scanned_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let skips_subdirectories = has_generated_name(directory) || is_object_store(directory);
    let entries = list_directory(directory);
    entries.filter(move |it| !skips_subdirectories || !it.file_type().is_ok_and(|it| it.is_dir())).map(|it| it.path())
}

/// Finds a stored secret in any file, and in a settings file also a credential that the vault doesn't have.
fn file_contains_credential(path: &Path, detector: &SecretDetector) -> io::Result<bool> {
    let is_settings_file = match path.file_name().unwrap_or_default().as_bytes() {
        b".env" | b".env.local" | b".npmrc" | b".gitmodules" => true,
        b"config" | b"config.worktree" | b"FETCH_HEAD" => find_enclosing_git_directory(path).is_some(),
        _ => false,
    };
    Ok(is_settings_file && read_settings(path)?.lines().any(|line| detector.is_secret_setting(line))
        || !detector.secrets.is_empty() && detector.file_contains_secret(path)?)
}
