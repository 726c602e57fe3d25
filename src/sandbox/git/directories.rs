//! Recognizes git directories, and follows git's pointer files between them.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::sandbox::untrusted_file::{list_directory, read_file, read_settings};

pub const ALTERNATES_FILE: &str = "info/alternates";

/// The canonical git directories that `entries` lead to, with those of their submodules and linked worktrees.
///
/// `enter_directory` is called before each directory is read, and returns whether it may be.
pub fn find_git_directories(
    entries: impl IntoIterator<Item = PathBuf>,
    enter_directory: impl Fn(&Path) -> bool,
) -> BTreeSet<PathBuf> {
    let (mut found, mut visited) = (BTreeSet::new(), BTreeSet::new());
    // The flag marks a directory below `modules` or `worktrees`: a submodule's name may contain slashes.
    let mut pending: Vec<_> = entries.into_iter().map(|entry| (entry, false)).collect();
    while let Some((entry, is_container)) = pending.pop() {
        let Some(directory) = resolve_git_entry(&entry) else { continue };
        if !visited.insert((directory.clone(), is_container)) || !enter_directory(&directory) {
            continue;
        }
        let contains = |name| directory.join(name).symlink_metadata().is_ok();
        // Broader than `is_git_directory`: an invalid one can be repaired after the run.
        let may_be_git_directory = contains("objects") && contains("refs") || contains("commondir") && contains("HEAD");
        if may_be_git_directory || entry.ends_with(".git") {
            pending.extend(find_common_directory(&directory).map(|common| (common, false)));
            pending.extend(["modules", "worktrees"].map(|name| (directory.join(name), true)));
            found.insert(directory.clone());
        }
        // Also below a git directory: entries that the agent plants can make any directory look like one.
        if is_container {
            let children = list_directory(&directory).filter(|child| !child.file_type().is_ok_and(|it| it.is_file()));
            pending.extend(children.filter(|child| child.file_name() != "objects").map(|child| (child.path(), true)));
        }
    }
    found
}

/// The canonical directory that `entry` is, or that it names if it is a `.git` file.
pub fn resolve_git_entry(entry: &Path) -> Option<PathBuf> {
    let real = entry.canonicalize().ok()?;
    if real.is_dir() {
        return Some(real);
    }
    let target = read_pointer(&real, b"gitdir: ").filter(|_| entry.ends_with(".git"))?;
    entry.parent()?.join(target).canonicalize().ok()
}

/// The path in the `.git` symlink or file `entry`, with its own symlinks unresolved.
pub fn read_git_entry(entry: &Path) -> Option<PathBuf> {
    Some(entry.parent()?.join(entry.read_link().ok().or_else(|| read_pointer(entry, b"gitdir: "))?))
}

/// The object stores from which `store` borrows, with their symlinks unresolved.
pub fn read_alternates(store: &Path) -> Vec<PathBuf> {
    let alternates = read_settings(&store.join(ALTERNATES_FILE)).unwrap_or_default();
    let lines = alternates.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| store.join(serde_json::from_str::<String>(line).unwrap_or_else(|_| line.into()))).collect()
}

pub fn find_common_directory(git_directory: &Path) -> Option<PathBuf> {
    let pointer = git_directory.join("commondir").canonicalize().ok()?;
    git_directory.join(read_pointer(&pointer, b"")?).canonicalize().ok()
}

/// The canonical `.git` file of the linked worktree that `git_directory` belongs to, if that points back.
pub fn find_worktree_entry(git_directory: &Path) -> Option<PathBuf> {
    let entry = git_directory.join(read_pointer(&git_directory.join("gitdir"), b"")?).canonicalize().ok()?;
    (entry.is_file() && resolve_git_entry(&entry)? == git_directory).then_some(entry)
}

/// The git directory that contains `path`, or is `path`.
pub fn find_enclosing_git_directory(path: &Path) -> Option<&Path> {
    path.ancestors().find(|directory| is_git_directory(directory))
}

pub fn is_object_store(directory: &Path) -> bool {
    directory.ends_with("objects") && directory.parent().is_some_and(is_git_directory)
}

fn is_git_directory(directory: &Path) -> bool {
    directory.ends_with(".git") || ["HEAD", "objects", "refs"].iter().all(|name| directory.join(name).exists())
}

/// Reads a path as git does: without the trailing line breaks, and up to the first NUL.
fn read_pointer(file: &Path, prefix: &[u8]) -> Option<PathBuf> {
    let contents = read_file(file).ok()?;
    let line = contents.strip_prefix(prefix)?;
    let length = line.iter().rposition(|byte| !b"\r\n".contains(byte))? + 1;
    Some(OsStr::from_bytes(line[..length].split(|byte| *byte == 0).next()?).into())
}
