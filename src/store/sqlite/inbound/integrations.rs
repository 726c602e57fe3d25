//! The `integrations` and `runs` tables.

use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Transaction, params};

use super::connection::{SqliteInboundStore, begin_write};
use crate::error::Result;
use crate::store::inbound::clock::{get_time_ms, to_timestamp};
use crate::store::inbound::{
    ActiveRun, ExclusiveLock, IntegrationEntry, IntegrationId, IntegrationState, IntegrationStore, RunRecord, RunResult,
};

impl IntegrationStore for SqliteInboundStore {
    fn get_current_time(&self) -> Result<Timestamp> {
        Ok(to_timestamp(get_time_ms()))
    }

    fn try_lock_integration(&self, name: &str) -> Result<Option<ExclusiveLock>> {
        self.try_lock_file(name)
    }

    fn find_integration(&self, name: &str, kind: &str) -> Result<Option<IntegrationId>> {
        select_id(&self.connection, name, kind)
    }

    fn list_integrations(&self) -> Result<Vec<IntegrationEntry>> {
        let mut select = self.connection.prepare_cached("SELECT id, name, kind FROM integrations ORDER BY name")?;
        let entries = select.query_map([], |row| {
            let (id, name, kind) = row.try_into()?;
            Ok(IntegrationEntry { id: IntegrationId(id), name, kind })
        })?;
        Ok(entries.collect::<Result<_, _>>()?)
    }

    fn get_integration_state(&self, name: &str, kind: &str) -> Result<IntegrationState> {
        let mut select = self.connection.prepare_cached(
            "SELECT settings, last_run, last_success, last_error, last_gap, resume_at, items, observations
             FROM integrations WHERE name = ? AND kind = ?",
        )?;
        let state = select.query_row([name, kind], |row| {
            let get_time = |index| row.get::<_, Option<i64>>(index).map(|time_ms| time_ms.map(to_timestamp));
            Ok(IntegrationState {
                settings_digest: row.get(0)?,
                last_run: get_time(1)?,
                last_success: get_time(2)?,
                last_error: row.get(3)?,
                last_gap: row.get(4)?,
                resume_at: get_time(5)?,
                item_count: row.get(6)?,
                observation_count: row.get(7)?,
            })
        });
        Ok(state.optional()?.unwrap_or_default())
    }

    fn delete_integration(&self, integration: IntegrationId) -> Result<()> {
        self.connection.execute("DELETE FROM integrations WHERE id = ?", [integration.0])?;
        Ok(())
    }

    fn pause_integration(&self, integration: IntegrationId, duration: Duration) -> Result<()> {
        let resume_at = get_time_ms() + duration.as_millis() as i64;
        self.connection.execute("UPDATE integrations SET resume_at = ? WHERE id = ?", [resume_at, integration.0])?;
        Ok(())
    }

    fn begin_run(&self, name: &str, kind: &str) -> Result<ActiveRun> {
        let transaction = begin_write(&self.connection)?;
        let (integration, start_time_ms) = (register_integration(&transaction, name, kind)?, get_time_ms());
        transaction.execute(
            "UPDATE runs SET outcome = 'interrupted'
             WHERE id = (SELECT max(id) FROM runs WHERE integration = ?) AND outcome = 'running'",
            [integration.0],
        )?;
        transaction.execute("UPDATE integrations SET resume_at = NULL WHERE id = ?", [integration.0])?;
        let insert = "INSERT INTO runs (integration, time, outcome) VALUES (?, ?, 'running')";
        transaction.execute(insert, [integration.0, start_time_ms])?;
        let id = transaction.last_insert_rowid();
        transaction.commit()?;
        Ok(ActiveRun { id, integration, start_time_ms })
    }

    fn end_run(&self, run: ActiveRun, result: &RunResult) -> Result<()> {
        let transaction = begin_write(&self.connection)?;
        transaction.execute(
            "UPDATE runs SET outcome = iif(?1 IS NULL, 'ok', 'error'), error = ?1, duration_ms = ?2 WHERE id = ?3",
            params![result.error, result.duration.as_millis() as i64, run.id],
        )?;
        transaction.execute(
            "UPDATE integrations
             SET last_error = ?1, last_run = ?2, last_success = iif(?1 IS NULL, ?3, last_success), settings = ?4,
                 last_gap = ?5
             WHERE id = ?6",
            params![
                result.error,
                run.start_time_ms,
                get_time_ms(),
                result.settings_digest,
                result.gap,
                run.integration.0
            ],
        )?;
        Ok(transaction.commit()?)
    }

    fn list_runs(&self, integration: IntegrationId) -> Result<Vec<RunRecord>> {
        let mut select = self.connection.prepare(
            "SELECT time, outcome, duration_ms, items, observations, error FROM runs WHERE integration = ? ORDER BY id",
        )?;
        let runs = select.query_map([integration.0], |row| {
            let (time, outcome, duration_ms, items, observations, error) = row.try_into()?;
            Ok(RunRecord { time: to_timestamp(time), outcome, duration_ms, items, observations, error })
        })?;
        Ok(runs.collect::<Result<_, _>>()?)
    }
}

/// Finds the integration's row, or inserts it.
pub fn register_integration(transaction: &Transaction, name: &str, kind: &str) -> Result<IntegrationId> {
    if let Some(id) = select_id(transaction, name, kind)? {
        return Ok(id);
    }
    let insert = "INSERT INTO integrations (name, kind) VALUES (?, ?) RETURNING id";
    Ok(IntegrationId(transaction.query_row(insert, [name, kind], |row| row.get(0))?))
}

fn select_id(connection: &Connection, name: &str, kind: &str) -> Result<Option<IntegrationId>> {
    let mut select = connection.prepare_cached("SELECT id FROM integrations WHERE name = ? AND kind = ?")?;
    Ok(select.query_row([name, kind], |row| row.get(0)).optional()?.map(IntegrationId))
}
