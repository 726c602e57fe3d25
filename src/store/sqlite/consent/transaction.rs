//! A write transaction in which the clock has been read and expired rows have been deleted.

use std::path::Path;

use rusqlite::types::{FromSql, FromSqlError};
use rusqlite::{Connection, Params, Row, TransactionBehavior};

use super::clock::ClockReading;
use crate::error::{Cause, Result};
use crate::fs::LivenessLock;

const SESSION_LOCK_DIRECTORY: &str = "sessions.running";

/// Whether a commit must survive a power failure.
#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    Full,
    Relaxed,
}

/// Rolls back when dropped.
pub struct Transaction<'a> {
    inner: rusqlite::Transaction<'a>,
    state_directory: &'a Path,
    pub now: ClockReading,
}

impl<'a> Transaction<'a> {
    pub fn begin(connection: &'a mut Connection, state_directory: &'a Path, durability: Durability) -> Result<Self> {
        connection.pragma_update(
            None,
            "synchronous",
            if durability == Durability::Full { "full" } else { "normal" },
        )?;
        let inner = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let now = ClockReading::read(&inner)?;
        let transaction = Self { inner, state_directory, now };
        let cutoff = if now.is_elapsed_unknown { i64::MAX } else { now.expiry_ms };
        transaction.execute("DELETE FROM grants WHERE deadline <= ?", [cutoff])?;
        transaction.execute("DELETE FROM approvals WHERE deadline <= ?", [cutoff])?;
        Ok(transaction)
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.inner.commit()?)
    }

    /// The database's write lock is the common lock that [`LivenessLock`] requires.
    pub fn lock_session(&self, session: &str) -> Result<LivenessLock> {
        LivenessLock::acquire(&self.state_directory.join(SESSION_LOCK_DIRECTORY), &hex::encode(session))
            .cause(|| format!("can't write to {}", self.state_directory.display()))
    }

    pub fn list_running_sessions(&self) -> Vec<String> {
        let names = LivenessLock::list_live_names(&self.state_directory.join(SESSION_LOCK_DIRECTORY));
        names.iter().filter_map(|name| String::from_utf8(hex::decode(name).ok()?).ok()).collect()
    }

    pub fn execute(&self, statement: &str, parameters: impl Params) -> Result<()> {
        self.inner.prepare_cached(statement)?.execute(parameters)?;
        Ok(())
    }

    pub fn query_rows<T>(
        &self,
        query: &str,
        parameters: impl Params,
        read_row: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.inner.prepare_cached(query)?.query_map(parameters, read_row)?.collect::<Result<_, _>>()?)
    }

    /// The first column of the first row.
    pub fn query_value<T: FromSql>(&self, query: &str, parameters: impl Params) -> Result<Option<T>> {
        Ok(self.query_rows(query, parameters, |row| row.get(0))?.into_iter().next())
    }
}

pub fn parse_column<T>(row: &Row, column: &str, parse: impl FnOnce(&str) -> Option<T>) -> rusqlite::Result<T> {
    parse(&row.get::<_, String>(column)?).ok_or_else(|| FromSqlError::InvalidType.into())
}
