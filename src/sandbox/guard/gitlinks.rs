//! The repositories that `git status` enters because an index names them, in dependency directories too.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, io};

use super::files::RawPath;
use super::index_command::run_index_command;
use crate::sandbox::git::{GIT_TIMEOUT, Git, resolve_git_entry, split_records};
use crate::sandbox::untrusted_file::FileStamp;

/// By work tree, the stamp of its index and the gitlinks in it.
type Cache = BTreeMap<RawPath, (FileStamp, Vec<RawPath>)>;

/// Adds the `.git` entry of each gitlink to `entries`. Returns a message for each index that can't be read.
pub fn add_gitlinks(git: Git, cache_file: &Path, entries: &mut BTreeSet<PathBuf>) -> Vec<String> {
    let cached: Cache = fs::read(cache_file).ok().and_then(|it| postcard::from_bytes(&it).ok()).unwrap_or_default();
    let (mut current, mut errors, mut visited) = (Cache::new(), Vec::new(), BTreeSet::new());
    let mut pending: Vec<_> = entries.iter().filter(|entry| entry.ends_with(".git")).cloned().collect();
    let mut timeout_count = 0;
    while let Some(entry) = pending.pop() {
        let Ok(work_tree) = entry.with_file_name("").canonicalize() else { continue };
        entries.insert(work_tree.join(".git"));
        let index = resolve_git_entry(&entry).and_then(|directory| directory.join("index").metadata().ok());
        let Some(index) = index.filter(|index| index.is_file() && visited.insert(work_tree.clone())) else { continue };
        let (key, stamp, started) = (RawPath::new(&work_tree), FileStamp::from(&index), Instant::now());
        let gitlinks = match cached.get(&key) {
            Some((cached_stamp, gitlinks)) if *cached_stamp == stamp => Ok(gitlinks.clone()),
            // The agent can create any number of repositories that block git.
            _ if timeout_count == 2 => Err(io::ErrorKind::TimedOut.into()),
            _ => list_gitlinks(git, &work_tree),
        };
        timeout_count += usize::from(started.elapsed() >= GIT_TIMEOUT);
        match gitlinks {
            Ok(gitlinks) => {
                pending.extend(gitlinks.iter().map(|path| work_tree.join(&**path).join(".git")));
                current.insert(key, (stamp, gitlinks));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => errors.push(format!("can't check the submodules of {}: {error}", work_tree.display())),
        }
    }
    // A torn cache doesn't parse, and is rebuilt.
    if current != cached
        && let Ok(bytes) = postcard::to_vec(&current)
    {
        let _ = fs::write(cache_file, bytes);
    }
    errors
}

fn list_gitlinks(git: Git, work_tree: &Path) -> io::Result<Vec<RawPath>> {
    let output = run_index_command(git, work_tree, ["ls-files", "-z", "--stage"], b"")?;
    let gitlinks = split_records(&output).filter(|record| is_gitlink(record));
    let paths = gitlinks.filter_map(|record| record.splitn(2, |byte| *byte == b'\t').nth(1));
    Ok(paths.map(|path| RawPath::new(OsStr::from_bytes(path))).collect())
}

/// Like git, tests only the type bits of the octal mode.
fn is_gitlink(record: &[u8]) -> bool {
    let mode = record.split(|byte| *byte == b' ').next().and_then(|digits| str::from_utf8(digits).ok());
    mode.and_then(|digits| u32::from_str_radix(digits, 8).ok()).is_some_and(|mode| mode & 0o170000 == 0o160000)
}
