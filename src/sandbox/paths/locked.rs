//! Paths that their own owner can't read. The agent runs as that owner, so it can lock one in one session and unlock it
//! in the next, after the search for secrets has passed it by.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use rustix::io::Errno;

use crate::error::Error;

/// The user's own file or directory, in canonical form, whose mode keeps muse from reading `path`.
pub fn find_locked_path(path: &Path) -> Option<PathBuf> {
    if rustix::fs::access(path, Access::READ_OK) != Err(Errno::ACCESS) {
        return None;
    }
    find_last_reachable(path)
        .filter(|lock| fs::metadata(lock).is_ok_and(|it| it.uid() == rustix::process::geteuid().as_raw()))
}

fn find_last_reachable(path: &Path) -> Option<PathBuf> {
    match path.canonicalize() {
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied => match fs::read_link(path) {
            Ok(target) => find_last_reachable(&path.parent()?.join(target)),
            Err(_) => find_last_reachable(path.parent()?),
        },
        reached => reached.ok(),
    }
}

pub fn describe_locked_path(lock: &Path) -> Error {
    Error::failed(format!("{} can't be checked for credentials, and the agent could unlock it", lock.display()))
        .help("make it readable with `chmod u+rX`, or with namespaces name it in `[exec] hide`")
}
