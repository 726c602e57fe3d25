//! The `grants` table.

use std::time::Duration;

use rusqlite::{Params, params};
use serde_json::Value;

use super::transaction::{Transaction, parse_column};
use crate::error::Result;
use crate::pattern::Pattern;
use crate::store::consent::{Approval, ConnectorIdentity, Grant, GrantQuery, Scope};

/// The `operation` of an in-flight grant.
const IN_FLIGHT: &str = "on a request in flight";

pub fn insert_grant(
    transaction: &Transaction,
    grant: Grant,
    connector: &ConnectorIdentity,
    ttl: Option<Duration>,
) -> Result<Grant> {
    let now = transaction.now;
    let deadline = ttl.map(|ttl| now.compute_deadline(ttl));
    let (created, expires) = (now.get_current_second(), deadline.map(|deadline| now.to_wall_time(deadline)));
    let row = params![
        grant.id,
        grant.connector,
        connector.destination,
        connector.network,
        grant.class,
        grant.scope.as_str(),
        grant.session,
        grant.only.as_ref().map(Pattern::as_str),
        grant.operation,
        created.to_string(),
        deadline,
    ];
    transaction.execute("INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?;
    Ok(Grant { created, expires, ..grant })
}

pub fn insert_in_flight_grant(transaction: &Transaction, approval_id: &str, session: &str) -> Result<()> {
    let insert = "INSERT OR IGNORE INTO grants SELECT id, connector, destination, coalesce(network, ''), 'write',
        'once', ?, NULL, ?, created, NULL FROM approvals WHERE id = ?";
    transaction.execute(insert, [session, IN_FLIGHT, approval_id])
}

pub fn list_grants(transaction: &Transaction) -> Result<Vec<Grant>> {
    select_grants(transaction, "true", [])
}

pub fn list_usable_grants(transaction: &Transaction, query: &GrantQuery) -> Result<Vec<Grant>> {
    let condition = "connector = ? AND destination = ? AND (session IS NULL OR session = ?)";
    select_grants(transaction, condition, [query.connector, query.destination, query.session])
}

pub fn consume_grant(transaction: &Transaction, grant: &Grant, session: &str) -> Result<()> {
    match (grant.scope, &grant.session) {
        (Scope::Once, _) => {
            let update = "UPDATE grants SET operation = ?, session = ?, deadline = NULL WHERE id = ?";
            transaction.execute(update, [IN_FLIGHT, session, &grant.id])
        }
        (Scope::Session, None) => {
            transaction.execute("UPDATE grants SET session = ? WHERE id = ?", [session, &grant.id])
        }
        (Scope::Session, Some(_)) | (Scope::Perpetual, _) => Ok(()),
    }
}

pub fn list_missing_ids(transaction: &Transaction, ids: &[String]) -> Result<Vec<String>> {
    let query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM grants)";
    transaction.query_rows(query, [Value::from(ids).to_string()], |row| row.get(0))
}

pub fn delete_grants(transaction: &Transaction, ids: &[String]) -> Result<()> {
    let delete = "DELETE FROM grants WHERE id IN (SELECT value FROM json_each(?))";
    transaction.execute(delete, [Value::from(ids).to_string()])
}

pub fn delete_session_grants(transaction: &Transaction, session: &str) -> Result<()> {
    transaction.execute("DELETE FROM grants WHERE session = ?", [session])
}

/// A killed session doesn't delete its own grants.
pub fn delete_orphaned_grants(transaction: &Transaction) -> Result<()> {
    let delete = "DELETE FROM grants WHERE session IS NOT NULL AND session NOT IN (SELECT value FROM json_each(?))";
    transaction.execute(delete, [Value::from(transaction.list_running_sessions()).to_string()])
}

/// Deletes the grants that name an operation of `approval` and apply to its session.
pub fn delete_operation_grants(transaction: &Transaction, approval: &Approval) -> Result<()> {
    let delete = "DELETE FROM grants WHERE connector = ? AND operation = ? AND coalesce(session = ?, true)";
    for operation in &approval.request.operations {
        transaction.execute(delete, [&approval.connector, &operation.name, &approval.session])?;
    }
    Ok(())
}

/// The grants that satisfy the SQL `condition` and aren't in flight, oldest first.
fn select_grants(transaction: &Transaction, condition: &str, parameters: impl Params) -> Result<Vec<Grant>> {
    let query = format!("SELECT * FROM grants WHERE operation IS NOT '{IN_FLIGHT}' AND {condition} ORDER BY rowid");
    transaction.query_rows(&query, parameters, |row| {
        let has_pattern = row.get::<_, Option<String>>("only")?.is_some();
        Ok(Grant {
            id: row.get("id")?,
            connector: row.get("connector")?,
            class: row.get("class")?,
            scope: parse_column(row, "scope", Scope::from_name)?,
            session: row.get("session")?,
            only: has_pattern.then(|| parse_column(row, "only", |text| text.parse().ok())).transpose()?,
            operation: row.get("operation")?,
            created: parse_column(row, "created", |text| text.parse().ok())?,
            expires: row.get::<_, Option<i64>>("deadline")?.map(|deadline| transaction.now.to_wall_time(deadline)),
        })
    })
}
