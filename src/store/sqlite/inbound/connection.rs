//! The type that implements the inbound traits, with its transactions and file locks.

use std::cell::Cell;
use std::fs::{DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::error::{Cause, Result};
use crate::secret::sha256_hex;
use crate::store::inbound::ExclusiveLock;

pub struct SqliteInboundStore {
    pub(super) connection: Connection,
    lock_directory: PathBuf,
    is_full_sync_enabled: Cell<bool>,
}

impl SqliteInboundStore {
    pub fn new(connection: Connection, state_dir: &Path) -> Self {
        Self { connection, lock_directory: state_dir.join("locks"), is_full_sync_enabled: Cell::new(false) }
    }

    /// Makes this connection's commits survive a power failure, whatever SQLite's compiled default is.
    pub(super) fn enable_full_sync(&self) -> Result<()> {
        if !self.is_full_sync_enabled.get() {
            self.connection.pragma_update(None, "synchronous", "full")?;
            self.is_full_sync_enabled.set(true);
        }
        Ok(())
    }

    /// The kernel releases a file lock however the process ends.
    pub(super) fn try_lock_file(&self, name: &str) -> Result<Option<ExclusiveLock>> {
        let directory = &self.lock_directory;
        let try_lock = || {
            DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
            let file = File::create(directory.join(&sha256_hex(name.as_bytes())[..32]))?;
            match file.try_lock() {
                Ok(()) => Ok(Some(ExclusiveLock::new(file))),
                Err(TryLockError::WouldBlock) => Ok(None),
                Err(TryLockError::Error(cause)) => Err(cause),
            }
        };
        try_lock().cause(|| format!("can't take a lock in {}", directory.display()))
    }
}

/// Takes the write lock at once, since upgrading a read transaction fails without waiting.
pub fn begin_write(connection: &Connection) -> Result<Transaction<'_>> {
    Ok(Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::inbound::contract;
    use crate::store::sqlite::database;

    contract::define_tests!(|test: contract::Test| {
        let directory = tempfile::tempdir().unwrap();
        test(&|| {
            Box::new(SqliteInboundStore::new(database::create_database(directory.path()).unwrap(), directory.path()))
        });
    });
}
