//! Whether a person is there to answer an approval, and how a session tells them.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use crate::error::{Cause, Result};

const WATCHER_LOCK: &str = "watchers.lock";

/// A new entry in the approval queue.
pub struct ApprovalNotice {
    /// One line that is safe on a terminal.
    pub message: String,
    /// `muse approvals --watch` is running for the project.
    pub has_watcher: bool,
}

/// How `muse exec` reaches its user. Other sessions have none.
#[derive(Clone)]
pub struct Attendance {
    pub has_terminal: bool,
    /// Is called on a thread that may block.
    pub announce_approval: Arc<dyn Fn(ApprovalNotice) + Send + Sync>,
}

/// Sessions see a watcher for as long as the result is open.
pub(super) fn register_watcher(state_directory: &Path) -> Result<File> {
    let path = state_directory.join(WATCHER_LOCK);
    let file = File::options().append(true).create(true).open(&path);
    file.and_then(|file| file.lock_shared().map(|()| file)).cause(|| format!("can't lock {}", path.display()))
}

pub(super) fn has_watcher(state_directory: &Path) -> bool {
    File::open(state_directory.join(WATCHER_LOCK))
        .is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_watchers_can_register() {
        let directory = tempfile::tempdir().unwrap();
        assert!(!has_watcher(directory.path()));
        let _locks = [(); 2].map(|()| register_watcher(directory.path()).unwrap());
        assert!(has_watcher(directory.path()));
    }
}
