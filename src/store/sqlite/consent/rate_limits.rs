//! The `rate_windows` table: sliding windows that all processes share.

use std::time::Duration;

use rusqlite::params;

use super::transaction::Transaction;
use crate::config::Rate;
use crate::error::Result;

pub fn check_rate_limit(transaction: &Transaction, key: &str, rate: Rate) -> Result<Option<Duration>> {
    let window_start = compute_window_start(transaction, rate);
    let query = "SELECT at FROM rate_windows WHERE name = ?1 AND at > ?2
        AND number = 1 - ?3 + (SELECT max(number) FROM rate_windows WHERE name = ?1)";
    let oldest_use = transaction.query_value::<i64>(query, params![key, window_start, rate.count])?;
    Ok(oldest_use.map(|time| Duration::from_millis(time.abs_diff(window_start))))
}

pub fn consume_rate_limit(transaction: &Transaction, key: &str, rate: Rate) -> Result<Option<Duration>> {
    if let Some(delay) = check_rate_limit(transaction, key, rate)? {
        return Ok(Some(delay));
    }
    let insert = "INSERT INTO rate_windows
        VALUES (?1, 1 + coalesce((SELECT max(number) FROM rate_windows WHERE name = ?1), 0), ?2)";
    transaction.execute(insert, params![key, transaction.now.steady_ms])?;
    // At most 8 rows, so that the cost doesn't grow with the window.
    let delete = "DELETE FROM rate_windows WHERE name = ?1 AND at <= ?2
        AND number < 8 + (SELECT min(number) FROM rate_windows WHERE name = ?1)";
    transaction.execute(delete, params![key, compute_window_start(transaction, rate)])?;
    Ok(None)
}

fn compute_window_start(transaction: &Transaction, rate: Rate) -> i64 {
    transaction.now.steady_ms.saturating_sub(rate.per.0.as_millis().try_into().unwrap_or(i64::MAX))
}
