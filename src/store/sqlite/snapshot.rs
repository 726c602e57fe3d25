//! A copy of the database as it was at one moment, without anybody's grants and approvals.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};
use tempfile::NamedTempFile;

use super::database::{
    SNAPSHOT_DIRECTORY, create_file, delete_stale_snapshots, open_database, read_schema_version, run_migrations,
};
use crate::error::{Cause, Error, Result};
use crate::fs::{build_write_error, create_private_directory};

/// A temporary file in the private state directory. It is deleted when dropped.
pub struct Snapshot {
    file: NamedTempFile,
    _directory_lock: File,
}

impl Snapshot {
    /// Doesn't block other processes' writes.
    pub fn capture_database(state_dir: &Path) -> Result<Self> {
        let snapshot = Self::create_empty(state_dir)?;
        let mut copy = Connection::open(snapshot.file.path())?;
        copy_database(&open_database(state_dir)?, &mut copy)?;
        copy.pragma_update(None, "journal_mode", "off")?;
        delete_consent(&copy)?;
        // Deleted rows, such as the bodies of asked requests, linger in free pages.
        copy.execute_batch("VACUUM")?;
        Ok(snapshot)
    }

    /// Reads a snapshot from `bytes`, and checks its integrity and its schema.
    pub fn import_database(state_dir: &Path, mut bytes: impl Read) -> Result<Self> {
        let mut snapshot = Self::create_empty(state_dir)?;
        io::copy(&mut bytes, &mut snapshot.file).cause(|| "can't unpack the export")?;
        let mut copy = Connection::open(snapshot.file.path())?;
        let integrity = copy.pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0));
        if !integrity.is_ok_and(|integrity| integrity == "ok") || read_schema_version(&copy)? == 0 {
            return Err(Error::failed("the database in the export is damaged").help("make the export again"));
        }
        run_migrations(&mut copy)?;
        // An export may come from a cache that others can write, and a trigger in it could make grants later.
        let mut expected = Connection::open_in_memory()?;
        run_migrations(&mut expected)?;
        if read_schema(&copy)? != read_schema(&expected)? {
            return Err(Error::failed("the database in the export has tables or triggers that muse didn't make"));
        }
        delete_consent(&copy)?;
        Ok(snapshot)
    }

    pub fn open_file(&self) -> io::Result<File> {
        self.file.reopen()
    }

    /// Replaces the database's contents in one transaction, which processes that have it open see like any other.
    pub fn restore_database(&self, state_dir: &Path) -> Result<()> {
        copy_database(&Connection::open(self.file.path())?, &mut create_file(state_dir)?)
    }

    fn create_empty(state_dir: &Path) -> Result<Self> {
        delete_stale_snapshots(state_dir);
        let directory = state_dir.join(SNAPSHOT_DIRECTORY);
        create_private_directory(&directory)?;
        let result = File::open(&directory).and_then(|directory_lock| {
            directory_lock.lock_shared()?;
            Ok(Self { file: NamedTempFile::with_prefix_in("snapshot-", &directory)?, _directory_lock: directory_lock })
        });
        result.map_err(|cause| build_write_error(&directory, &cause.kind().into()))
    }
}

fn read_schema(database: &Connection) -> Result<Vec<String>> {
    // Leaves out the tables that SQLite makes for itself, which its versions may word differently.
    const QUERY: &str = "SELECT sql FROM sqlite_schema WHERE sql NOT NULL AND NOT (type = 'table' AND name IN \
        (SELECT name FROM pragma_table_list WHERE type = 'shadow' OR name GLOB 'sqlite_*')) ORDER BY name";
    let mut select = database.prepare(QUERY)?;
    Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

fn copy_database(from: &Connection, to: &mut Connection) -> Result<()> {
    match Backup::new(from, to)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(Error::failed("the state database is held by another process").help("try again")),
    }
}

/// Consent isn't transferable to another machine or time. Its tables are those that `sentinel.sql` creates.
fn delete_consent(copy: &Connection) -> Result<()> {
    let sentinel = Connection::open_in_memory()?;
    sentinel.execute_batch(include_str!("migrations/v1/sentinel.sql"))?;
    let mut tables =
        sentinel.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")?;
    copy.pragma_update(None, "foreign_keys", false)?;
    for table in tables.query_map([], |row| row.get::<_, String>(0))? {
        copy.execute(&format!("DELETE FROM \"{}\"", table?), [])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snapshot_excludes_consent() {
        let directory = tempfile::tempdir().unwrap();
        let database = open_database(directory.path()).unwrap();
        database.execute("INSERT INTO rate_windows VALUES ('slack', 1, 0)", []).unwrap();
        let snapshot = Snapshot::capture_database(directory.path()).unwrap();
        let count_rows = |connection: &Connection| -> i64 {
            connection.query_row("SELECT count(*) FROM rate_windows", [], |row| row.get(0)).unwrap()
        };
        assert_eq!((count_rows(&database), count_rows(&Connection::open(snapshot.file.path()).unwrap())), (1, 0));
    }

    #[test]
    fn import_rejects_a_changed_schema() {
        let directory = tempfile::tempdir().unwrap();
        let snapshot = Snapshot::capture_database(directory.path()).unwrap();
        let import = || Snapshot::import_database(directory.path(), snapshot.file.reopen().unwrap()).err();
        assert!(import().is_none());
        Connection::open(snapshot.file.path()).unwrap().execute_batch("CREATE TABLE extra (id INTEGER)").unwrap();
        assert!(import().unwrap().message.contains("tables or triggers"));
    }
}
