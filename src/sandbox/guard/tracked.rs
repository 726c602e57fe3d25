//! Keeps git from committing a hidden path as the agent sees it: empty, deleted or with surrogates.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::files::RawPath;
use super::index_command::run_index_command;
use crate::sandbox::git::{Git, split_records};

/// How long another git may hold the index's lock.
const INDEX_LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// Paths relative to a work tree.
#[derive(Default)]
pub struct HiddenPaths {
    /// In the index, without the skip-worktree bit.
    pub tracked: BTreeSet<RawPath>,
    /// In the index, with that bit.
    pub skipped: BTreeSet<RawPath>,
    /// Lines for `info/exclude` that cover what is neither tracked nor ignored.
    pub exclude_patterns: Vec<u8>,
}

/// With no `hidden` paths, classifies every path in the index.
pub fn classify_hidden_paths(git: Git, work_tree: &Path, hidden: &[PathBuf]) -> io::Result<HiddenPaths> {
    let options = ["ls-files", "-z", "-t", "--cached", "--exclude-standard"]
        .into_iter()
        .chain(hidden.first().map(|_| "--others"));
    let arguments = options.chain(["--"]).map(Path::new).chain(hidden.iter().map(PathBuf::as_path));
    let mut paths = HiddenPaths::default();
    for record in split_records(&run_index_command(git, work_tree, arguments, b"")?) {
        match record {
            [b'H', b' ', path @ ..] => drop(paths.tracked.insert(RawPath::new(OsStr::from_bytes(path)))),
            [b'S', b' ', path @ ..] => drop(paths.skipped.insert(RawPath::new(OsStr::from_bytes(path)))),
            [b'?', b' ', path @ ..] => paths.exclude_patterns.extend(build_exclude_pattern(path)),
            _ => {}
        }
    }
    Ok(paths)
}

fn build_exclude_pattern(path: &[u8]) -> Vec<u8> {
    let escape_byte = |byte: &u8| match byte {
        b'\n' | b'\r' => vec![b'?'],
        b'\\' | b'*' | b'?' | b'[' | b' ' => vec![b'\\', *byte],
        _ => vec![*byte],
    };
    b"\n/".iter().copied().chain(path.iter().flat_map(escape_byte)).collect()
}

/// With the skip-worktree bit, git takes the index's version of a file for the work tree's.
pub fn set_skip_worktree(git: Git, work_tree: &Path, paths: &BTreeSet<RawPath>, is_skipped: bool) -> io::Result<()> {
    let flag = if is_skipped { "--skip-worktree" } else { "--no-skip-worktree" };
    let input: Vec<u8> = paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
    let deadline = Instant::now() + INDEX_LOCK_TIMEOUT;
    while !paths.is_empty() {
        match run_index_command(git, work_tree, ["update-index", flag, "-z", "--stdin"], &input) {
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(50)),
            result => return result.map(drop),
        }
    }
    Ok(())
}
