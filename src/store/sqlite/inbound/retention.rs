//! Deletes old observations, runs and signatures, in such a way that no deleted item is ingested again.

use rusqlite::{Connection, OptionalExtension, Transaction};

use super::deliveries;
use crate::config::Retention;
use crate::error::Result;
use crate::store::inbound::get_time_ms;
use crate::store::inbound::retention::RetentionClock;

pub fn delete_expired_records(transaction: &Transaction, retention: &Retention) -> Result<()> {
    let clock = advance_clock(transaction)?;
    let acknowledged: Option<i64> =
        transaction.query_row("SELECT min(acknowledged) FROM consumers", [], |row| row.get(0))?;
    let cutoff_ms = clock.compute_cutoff_ms(retention.observations);
    delete_expired_rows(transaction, "observations", cutoff_ms, acknowledged.unwrap_or(i64::MAX))?;
    delete_expired_rows(transaction, "runs", clock.compute_cutoff_ms(retention.history), i64::MAX)?;
    deliveries::delete_expired_signatures(transaction, cutoff_ms, clock.get_time_ms())
}

pub fn select_last_sweep_ms(connection: &Connection) -> Result<Option<i64>> {
    select_mark(connection, "retention_system")
}

/// Stops at the first unexpired row: a later one that looks older was written while the clock was set back.
fn delete_expired_rows(transaction: &Transaction, table: &str, cutoff_ms: i64, last_id: i64) -> Result<()> {
    let delete = format!(
        "DELETE FROM {table} WHERE time < ?1
         AND id <= coalesce((SELECT id FROM {table} WHERE id <= ?3 AND time BETWEEN ?1 AND ?2 ORDER BY id LIMIT 1), ?3)"
    );
    transaction.execute(&delete, [cutoff_ms, get_time_ms(), last_id])?;
    Ok(())
}

fn advance_clock(transaction: &Transaction) -> Result<RetentionClock> {
    let now_ms = get_time_ms();
    let previous = RetentionClock {
        time_ms: select_mark(transaction, "retention_clock")?.unwrap_or(now_ms),
        system_time_ms: select_last_sweep_ms(transaction)?.unwrap_or(now_ms),
    };
    let clock = previous.advance_to(now_ms);
    let replace = "REPLACE INTO marks VALUES ('retention_clock', ?), ('retention_system', ?)";
    transaction.execute(replace, [clock.time_ms, clock.system_time_ms])?;
    Ok(clock)
}

fn select_mark(connection: &Connection, name: &str) -> Result<Option<i64>> {
    Ok(connection.query_row("SELECT value FROM marks WHERE name = ?", [name], |row| row.get(0)).optional()?)
}
