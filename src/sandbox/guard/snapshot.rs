//! The files of a git directory that make git run programs, as they were before the run, and their restoration.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::{RawPath, grant_owner_access, overwrite_file};
use super::git_config::{GitConfig, format_keys};
use super::harmless::{PathCheck, partition_changes};
use super::lfs::is_lfs_hook;
use super::sequencer::{SEQUENCER_FILES, is_sequencer_file, remove_commands};
use crate::sandbox::git::Git;
use crate::sandbox::untrusted_file::{FileStamp, list_directory, read_file};

pub const CONFIG_FILES: [&str; 2] = ["config", "config.worktree"];
pub const HOOKS: &str = "hooks";
const COMMON_POINTER: &str = "commondir";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Entry {
    File {
        contents: Vec<u8>,
        mode: u32,
    },
    Symlink(RawPath),
    Directory,
    /// Too large, unreadable or not a regular file.
    Opaque(FileStamp),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// Identifies the directory after a move.
    pub inode: u64,
    /// By path relative to the git directory.
    entries: BTreeMap<RawPath, Entry>,
    /// Included config files and `core.hooksPath`, where they are inside the git directory.
    extra_paths: Vec<RawPath>,
    /// The entries that a mount covers with namespaces, so that only the user can change them.
    pub mounted_paths: Vec<RawPath>,
}

impl Snapshot {
    pub fn take(directory: &Path, extra_paths: Vec<RawPath>) -> Self {
        let inode = fs::metadata(directory).map_or(0, |metadata| metadata.ino());
        let paths = list_guarded_paths(directory, &extra_paths, |_| {});
        let entries =
            paths.into_iter().filter_map(|path| read_entry(&directory.join(&*path)).map(|entry| (path, entry)));
        Self { inode, entries: entries.collect(), extra_paths, mounted_paths: Vec::new() }
    }

    /// Takes from an `earlier` snapshot every entry that the agent of that run could have changed since.
    pub fn inherit_entries(&mut self, earlier: &Self, has_mounts: bool, is_new_worktree: bool) {
        let is_exposed =
            |path: &Path| !(has_mounts && earlier.is_mounted(path) || is_new_worktree && path == COMMON_POINTER);
        self.entries.retain(|path, _| !is_exposed(path));
        self.entries
            .extend(earlier.entries.iter().filter(|(path, _)| is_exposed(path)).map(|(p, e)| (p.clone(), e.clone())));
    }

    /// The agent can write to a file with a second hard link in spite of a mount.
    pub fn has_hard_links(&self, directory: &Path, top: &str) -> bool {
        let is_linked =
            |path: &RawPath| directory.join(&**path).symlink_metadata().is_ok_and(|it| it.is_file() && it.nlink() > 1);
        self.entries.keys().filter(|path| path.starts_with(top)).any(is_linked)
    }

    pub fn list_symlinks(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter(|(_, entry)| matches!(entry, Entry::Symlink(_))).map(|(path, _)| &**path)
    }

    fn is_mounted(&self, path: &Path) -> bool {
        self.mounted_paths.iter().any(|mounted| path.starts_with(&**mounted))
    }
}

/// Relative paths, parents first.
fn list_guarded_paths(directory: &Path, extra_paths: &[RawPath], enter_directory: impl Fn(&Path)) -> BTreeSet<RawPath> {
    let fixed = CONFIG_FILES.into_iter().chain([HOOKS, COMMON_POINTER]).chain(SEQUENCER_FILES).map(PathBuf::from);
    let mut pending: Vec<_> = fixed.chain(extra_paths.iter().map(|path| path.to_path_buf())).collect();
    let mut paths = BTreeSet::new();
    while let Some(relative) = pending.pop() {
        let path = directory.join(&relative);
        // A symlinked parent could lead outside the git directory, so it is guarded instead.
        if let Some(parent) = relative.ancestors().skip(1).find(|it| !it.is_empty() && directory.join(it).is_symlink())
        {
            pending.push(parent.into());
            continue;
        }
        let Ok(metadata) = path.symlink_metadata() else { continue };
        if metadata.is_dir() {
            enter_directory(&path);
            let names = list_directory(&path).map(|child| child.file_name());
            pending.extend(names.filter(|name| !is_sample(&relative, name)).map(|name| relative.join(name)));
        }
        paths.insert(RawPath::new(relative));
    }
    paths
}

fn is_sample(parent: &Path, name: &OsStr) -> bool {
    parent == HOOKS && name.as_bytes().ends_with(b".sample")
}

fn read_entry(path: &Path) -> Option<Entry> {
    let metadata = path.symlink_metadata().ok()?;
    let entry = match metadata.file_type() {
        file_type if file_type.is_dir() => Ok(Entry::Directory),
        file_type if file_type.is_symlink() => path.read_link().map(|target| Entry::Symlink(RawPath::new(target))),
        _ => read_file(path).map(|contents| Entry::File { contents, mode: metadata.mode() & 0o777 }),
    };
    Some(entry.unwrap_or_else(|_| Entry::Opaque((&metadata).into())))
}

/// Undoes a run's changes to one git directory. What it takes out is kept there, since the user may have written it.
pub struct Restoration<'a> {
    pub directory: &'a Path,
    /// `None` for a git directory that appeared during the run.
    pub baseline: Option<&'a Snapshot>,
    pub has_mounts: bool,
    pub git: Git<'a>,
    pub is_safe_path: PathCheck<'a>,
    pub report: &'a mut Vec<String>,
    pub backup_directory: Option<PathBuf>,
}

impl Restoration<'_> {
    pub fn restore_directory(mut self) {
        let empty = Snapshot::default();
        let baseline = self.baseline.unwrap_or(&empty);
        let mut paths = list_guarded_paths(self.directory, &baseline.extra_paths, |it| grant_owner_access(it, 0o500));
        paths.extend(baseline.entries.keys().filter(|path| !is_sequencer_file(path)).cloned());
        for relative in &paths {
            let (path, before) = (self.directory.join(&**relative), baseline.entries.get(relative));
            let is_mounted = self.has_mounts && baseline.is_mounted(relative);
            if let Err(error) = self.restore_entry(relative, before, is_mounted) {
                self.report.push(format!("can't restore {}: {error}; check it before you run git", path.display()));
            }
        }
        if let Some(backup) = &self.backup_directory {
            self.report
                .push(format!("the reverted files are in {}; copy back only your own changes", backup.display()));
        }
    }

    fn restore_entry(&mut self, relative: &Path, before: Option<&Entry>, is_mounted: bool) -> io::Result<()> {
        let path = self.directory.join(relative);
        let after = read_entry(&path);
        // The target of a new worktree's pointer is restored as a git directory of its own.
        let is_new_worktree = relative == COMMON_POINTER && self.baseline.is_none();
        let is_harmless = match &after {
            Some(Entry::File { contents, .. }) => is_lfs_hook(relative, contents),
            entry => *entry == Some(Entry::Directory),
        };
        if after.as_ref() == before || is_new_worktree || before.is_none() && is_harmless {
            return Ok(());
        }
        let old_contents = match before {
            Some(Entry::File { contents, .. }) => Some(contents.as_slice()),
            Some(_) => None,
            None => Some(&[][..]),
        };
        let cleaned = match (old_contents, &after) {
            (Some(old), Some(Entry::File { contents, .. })) => self.clean_contents(relative, old, contents),
            _ => None,
        };
        let subject = match &cleaned {
            Some((reverted, _)) if reverted.is_empty() => return Ok(()),
            Some((reverted, _)) => format!("{reverted} in {}", path.display()),
            None => path.display().to_string(),
        };
        if is_mounted {
            self.report.push(format!("{subject} changed outside the sandbox during the run"));
            return Ok(());
        }
        self.report.push(format!("reverted {subject}, which git could run"));
        path.ancestors().skip(1).take(relative.iter().count()).for_each(|parent| grant_owner_access(parent, 0o700));
        let replacement = cleaned.map(|(_, contents)| Entry::File { contents, mode: 0o644 });
        self.replace_entry(relative, after.as_ref(), replacement.as_ref().or(before))
    }

    /// Names what must be reverted in a file that may keep its other changes, and returns it without that.
    fn clean_contents(&self, relative: &Path, old: &[u8], new: &[u8]) -> Option<(String, Vec<u8>)> {
        if is_sequencer_file(relative) {
            let cleaned = remove_commands(relative, old, new);
            return Some((if cleaned == new { "" } else { "`exec` lines or a merge strategy" }.into(), cleaned));
        }
        CONFIG_FILES.iter().find(|name| relative == **name)?;
        let (before, after) = (GitConfig::parse(self.git, old).ok()?, GitConfig::parse(self.git, new).ok()?);
        let [_, keys] = partition_changes(&before, &after, self.is_safe_path);
        Some((format_keys(&keys), after.copy_values(self.git, new, &before, &keys).ok()?))
    }

    fn replace_entry(
        &mut self,
        relative: &Path,
        current: Option<&Entry>,
        replacement: Option<&Entry>,
    ) -> io::Result<()> {
        let path = self.directory.join(relative);
        // Without a backup, as on a full disk, it is removed all the same.
        let backup = self.create_backup_path(relative);
        if let (Some(Entry::File { contents: removed, .. }), Some(Entry::File { contents, .. })) =
            (current, replacement)
            && CONFIG_FILES.iter().any(|name| relative == *name)
            && overwrite_file(&path, contents).is_ok()
        {
            return backup.map_or(Ok(()), |backup| fs::write(backup, removed));
        }
        if current.is_some() && backup.and_then(|backup| fs::rename(&path, backup)).is_err() {
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))?;
        }
        match replacement {
            Some(Entry::File { contents, mode }) => {
                let mut file = File::create_new(&path)?;
                file.write_all(contents).and_then(|()| file.set_permissions(Permissions::from_mode(*mode)))
            }
            Some(Entry::Symlink(target)) => symlink(&**target, &path),
            Some(Entry::Directory) => fs::create_dir(&path),
            Some(Entry::Opaque(_)) => Err(io::Error::other("muse has no copy of it")),
            None => Ok(()),
        }
    }

    fn create_backup_path(&mut self, relative: &Path) -> io::Result<PathBuf> {
        let backup_directory = match &mut self.backup_directory {
            Some(directory) => directory,
            unset => unset.insert(tempfile::Builder::new().prefix("muse-reverted-").tempdir_in(self.directory)?.keep()),
        };
        // Flat, so that a symlink that was moved there is never followed.
        let name: Vec<_> = relative.iter().collect();
        Ok(backup_directory.join(name.join(OsStr::new("."))))
    }
}
