//! The SQLite database's files and migrations.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use crate::error::{Cause, Error, Result};
use crate::vault::{self, KnownState};

/// Migration `n` takes `user_version` from `n` to `n + 1`. A released one never changes.
const MIGRATIONS: [&str; 3] = [
    concat!(include_str!("migrations/v1/sentinel.sql"), include_str!("migrations/v1/integrations.sql")),
    include_str!("migrations/v2/integrations.sql"),
    concat!(include_str!("migrations/v3/integrations.sql"), include_str!("migrations/v3/sentinel.sql")),
];

/// How long a write waits for another process's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

const DATABASE_FILE: &str = "state.db";

/// Each snapshot holds a shared lock on this directory.
pub(super) const SNAPSHOT_DIRECTORY: &str = "snapshots";

/// Never creates a database if a vault exists: every item that the lost one recorded would be observed again.
pub fn open_database(state_dir: &Path) -> Result<Connection> {
    delete_stale_snapshots(state_dir);
    match open_existing_database(state_dir)? {
        Some(database) => Ok(database),
        None if KnownState::at(state_dir).is_none() => create_database(state_dir),
        None => Err(Error::failed(format!(
            "the state database {} is missing or empty",
            state_dir.join(DATABASE_FILE).display()
        ))
        .help(
            "put it back, or run `muse state import` with a backup\n\
                 to go on without it, run `muse state reset`, then `muse poll --baseline`",
        )),
    }
}

/// The database, brought up to date, if there is one.
pub fn open_existing_database(state_dir: &Path) -> Result<Option<Connection>> {
    if !state_dir.join(DATABASE_FILE).exists() {
        return Ok(None);
    }
    let mut database = open_connection(state_dir)?;
    match read_schema_version(&database)? {
        0 => return Ok(None),
        older if older < MIGRATIONS.len() => run_migrations(&mut database)?,
        _ => {}
    }
    Ok(Some(database))
}

/// Creates the database, unless another process just has.
pub fn create_database(state_dir: &Path) -> Result<Connection> {
    let mut database = create_file(state_dir)?;
    run_migrations(&mut database)?;
    Ok(database)
}

/// Until it has tables, a new file counts as no database.
pub(super) fn create_file(state_dir: &Path) -> Result<Connection> {
    // SQLite ignores the busy timeout when it changes the journal mode.
    let _lock = lock_directory(state_dir)?;
    // SQLite would make it readable by all, and gives its journal the same mode.
    let _ = File::options().write(true).create_new(true).mode(0o600).open(state_dir.join(DATABASE_FILE));
    let database = open_connection(state_dir)?;
    read_schema_version(&database)?;
    database.pragma_update(None, "journal_mode", "wal")?;
    Ok(database)
}

/// Deletes the snapshots of a killed export or import, unless a snapshot is in use.
pub(super) fn delete_stale_snapshots(state_dir: &Path) {
    let directory = state_dir.join(SNAPSHOT_DIRECTORY);
    let Some(_lock) = File::open(&directory).ok().filter(|file| file.try_lock().is_ok()) else { return };
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let _ = fs::remove_file(entry.path());
    }
}

fn open_connection(state_dir: &Path) -> Result<Connection> {
    let database = Connection::open_with_flags(
        state_dir.join(DATABASE_FILE),
        OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE,
    )?;
    database.busy_timeout(BUSY_TIMEOUT)?;
    database.pragma_update(None, "foreign_keys", true)?;
    Ok(database)
}

fn lock_directory(state_dir: &Path) -> Result<File> {
    File::open(state_dir)
        .and_then(|dir| dir.lock().map(|()| dir))
        .cause(|| format!("can't lock {}", state_dir.display()))
}

pub(super) fn run_migrations(database: &mut Connection) -> Result<()> {
    let migration = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for script in &MIGRATIONS[read_schema_version(&migration)?..] {
        migration.execute_batch(script)?;
    }
    migration.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(migration.commit()?)
}

/// Fails for a version newer than this build's.
pub(super) fn read_schema_version(database: &Connection) -> Result<usize> {
    match database.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize {
        known if known <= MIGRATIONS.len() => Ok(known),
        newer => Err(vault::create_newer_format_error("the state database", newer as u32, MIGRATIONS.len() as u32)),
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        let (state, remedy) = match cause.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => (
                "is damaged",
                "move state.db* out of the folder that `muse state path` prints; credentials are not in it\n\
                 then run `muse state import` with a backup, or `muse state reset` to go on without it",
            ),
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                ("can't be written", "free some space where `muse state path` points, and try again")
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                ("can't be written", "make the folder that `muse state path` prints writable, with all its files")
            }
            Some(ErrorCode::DatabaseBusy) => ("is held by another process", "try again when that has finished"),
            _ => return Error::failed(format!("the state database failed: {cause}")),
        };
        Error::failed(format!("the state database {state}: {cause}")).help(remedy)
    }
}
