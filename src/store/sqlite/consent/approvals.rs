//! The `approvals` table.

use std::time::Duration;

use rusqlite::{Params, params};

use super::grants;
use super::transaction::{Transaction, parse_column};
use crate::error::{Cause, Result};
use crate::secret::random_hex;
use crate::store::consent::{
    Approval, ApprovalState, ApprovalStatus, ApprovalUpdate, Grant, GrantQuery, NewApproval, QueueLimits,
};

pub fn enqueue_approval(
    transaction: &Transaction,
    approval: &NewApproval,
    limits: QueueLimits,
) -> Result<ApprovalStatus> {
    let mut existing = resolve_fingerprint(transaction, approval.fingerprint, approval.session)?;
    if existing.is_none() && approval.is_grouped {
        existing = find_group_status(transaction, approval.prefix_fingerprint)?;
    }
    if let Some(status) = existing {
        if let ApprovalStatus::Pending(id) = &status {
            count_repeat(transaction, id, approval.session, limits.ttl)?;
        }
        return Ok(status);
    }
    if !has_capacity(transaction, approval.connector, limits)? {
        return Ok(ApprovalStatus::QueueFull);
    }
    let id = random_hex(4);
    let row = params![
        id,
        approval.fingerprint,
        approval.prefix_fingerprint,
        approval.connector,
        approval.destination,
        approval.session,
        transaction.now.get_current_second().to_string(),
        transaction.now.compute_deadline(limits.ttl),
        serde_json::to_string(approval.request).cause(|| "can't store the request")?,
        approval.body,
    ];
    transaction.execute("INSERT INTO approvals VALUES (?, ?, ?, 'pending', ?, ?, NULL, ?, 1, ?, ?, ?, ?)", row)?;
    Ok(ApprovalStatus::Enqueued(id))
}

pub fn poll_approval(
    transaction: &Transaction,
    id: &str,
    session: &str,
    limits: QueueLimits,
) -> Result<ApprovalStatus> {
    let query = "SELECT fingerprint, connector FROM approvals WHERE id = ?";
    let rows: Vec<(String, String)> = transaction.query_rows(query, [id], |row| row.try_into())?;
    // It expired, was revoked, or belonged to a connector that has changed.
    let Some((fingerprint, connector)) = rows.first() else { return Ok(ApprovalStatus::Denied(id.to_owned())) };
    if let Some(status) = resolve_fingerprint(transaction, fingerprint, session)? {
        return Ok(status);
    }
    if !has_capacity(transaction, connector, limits)? {
        return Ok(ApprovalStatus::QueueFull);
    }
    let (copy_id, now) = (random_hex(4), transaction.now);
    let insert = "INSERT INTO approvals SELECT ?, fingerprint, sketch, 'pending', connector, destination, NULL, ?, 1,
        ?, ?, shown, body FROM approvals WHERE id = ?";
    let (created, deadline) = (now.get_current_second().to_string(), now.compute_deadline(limits.ttl));
    transaction.execute(insert, params![copy_id, session, created, deadline, id])?;
    Ok(ApprovalStatus::Enqueued(copy_id))
}

pub fn list_pending_approvals(transaction: &Transaction) -> Result<Vec<Approval>> {
    select_approvals(transaction, "state = 'pending'", [])
}

pub fn is_pending(transaction: &Transaction, id: &str) -> Result<bool> {
    let query = "SELECT 1 FROM approvals WHERE id = ? AND state = 'pending'";
    Ok(transaction.query_value::<bool>(query, [id])?.is_some())
}

pub fn find_approval(transaction: &Transaction, id: &str) -> Result<Option<Approval>> {
    Ok(select_approvals(transaction, "id = ?", [id])?.pop())
}

pub fn find_body(transaction: &Transaction, id: &str) -> Result<Option<Vec<u8>>> {
    transaction.query_value("SELECT body FROM approvals WHERE id = ?", [id])
}

/// Returns the inserted grants.
pub fn approve_request(transaction: &Transaction, id: &str, update: ApprovalUpdate) -> Result<Vec<Grant>> {
    let ApprovalUpdate { connector, ttl, grants, grant_ttl } = update;
    let statement = "UPDATE approvals SET state = 'approved', deadline = ?, network = ? WHERE id = ?";
    transaction.execute(statement, params![transaction.now.compute_deadline(ttl), connector.network, id])?;
    grants.into_iter().map(|grant| grants::insert_grant(transaction, grant, &connector, grant_ttl)).collect()
}

pub fn deny_request(transaction: &Transaction, approval: &Approval, ttl: Duration) -> Result<()> {
    if approval.state == ApprovalState::Approved {
        grants::delete_operation_grants(transaction, approval)?;
    }
    let update = "UPDATE approvals SET state = 'denied', deadline = ? WHERE id = ? AND state != 'spent'";
    transaction.execute(update, params![transaction.now.compute_deadline(ttl), approval.id])
}

pub fn delete_approval(transaction: &Transaction, id: &str) -> Result<()> {
    transaction.execute("DELETE FROM approvals WHERE id = ?", [id])
}

/// Consumes the approvals of a request that grants have allowed.
pub fn consume_superseded_approvals(transaction: &Transaction, query: &GrantQuery) -> Result<()> {
    if transaction.query_value::<bool>("SELECT 1 FROM approvals LIMIT 1", [])?.is_none() {
        return Ok(());
    }
    let update = "UPDATE approvals SET state = 'spent' WHERE sketch = ? AND state != 'spent'";
    transaction.execute(update, [(query.compute_prefix_fingerprint)()])
}

/// The status of the unconsumed approval with `fingerprint`. An approved one is consumed.
fn resolve_fingerprint(transaction: &Transaction, fingerprint: &str, session: &str) -> Result<Option<ApprovalStatus>> {
    let query = "SELECT id, state FROM approvals WHERE fingerprint = ? AND state != 'spent'";
    let rows = transaction.query_rows(query, [fingerprint], |row| {
        Ok((row.get::<_, String>("id")?, parse_column(row, "state", ApprovalState::from_name)?))
    })?;
    let Some((id, state)) = rows.into_iter().next() else { return Ok(None) };
    Ok(Some(match state {
        ApprovalState::Approved => {
            transaction.execute("UPDATE approvals SET state = 'spent' WHERE id = ?", [&id])?;
            grants::insert_in_flight_grant(transaction, &id, session)?;
            ApprovalStatus::Consumed(id)
        }
        ApprovalState::Pending => ApprovalStatus::Pending(id),
        ApprovalState::Denied | ApprovalState::Consumed => ApprovalStatus::Denied(id),
    }))
}

fn find_group_status(transaction: &Transaction, prefix_fingerprint: &str) -> Result<Option<ApprovalStatus>> {
    let query = "SELECT id, state = 'denied' FROM approvals WHERE sketch = ? AND state IN ('pending', 'denied')";
    let mut rows: Vec<(String, bool)> = transaction.query_rows(query, [prefix_fingerprint], |row| row.try_into())?;
    Ok(rows
        .pop()
        .map(|(id, is_denied)| if is_denied { ApprovalStatus::Denied(id) } else { ApprovalStatus::Pending(id) }))
}

fn count_repeat(transaction: &Transaction, id: &str, session: &str, ttl: Duration) -> Result<()> {
    let owner: Option<String> = transaction.query_value("SELECT session FROM approvals WHERE id = ?", [id])?;
    let owner = owner.filter(|owner| owner == session || transaction.list_running_sessions().contains(owner));
    let update = "UPDATE approvals SET asks = asks + 1, session = ?, deadline = ? WHERE id = ?";
    transaction.execute(update, params![owner.as_deref().unwrap_or(session), transaction.now.compute_deadline(ttl), id])
}

fn has_capacity(transaction: &Transaction, connector: &str, limits: QueueLimits) -> Result<bool> {
    let query = "SELECT count(*) < ? AND total(connector = ?) < ? FROM approvals WHERE state = 'pending'";
    let parameters = params![limits.max_pending, connector, limits.max_pending_per_connector];
    Ok(transaction.query_value(query, parameters)? == Some(true))
}

/// The approvals that satisfy the SQL `condition`, oldest first.
fn select_approvals(transaction: &Transaction, condition: &str, parameters: impl Params) -> Result<Vec<Approval>> {
    let running_sessions = transaction.list_running_sessions();
    let columns = "id, state, created, deadline, connector, session, asks, shown, destination";
    let query = format!("SELECT {columns} FROM approvals WHERE {condition} ORDER BY rowid");
    transaction.query_rows(&query, parameters, |row| {
        Ok(Approval {
            id: row.get("id")?,
            state: parse_column(row, "state", ApprovalState::from_name)?,
            time: parse_column(row, "created", |text| text.parse().ok())?,
            expires: transaction.now.to_wall_time(row.get("deadline")?),
            connector: row.get("connector")?,
            session: row.get("session")?,
            session_running: running_sessions.contains(&row.get("session")?),
            request_count: row.get("asks")?,
            request: parse_column(row, "shown", |text| serde_json::from_str(text).ok())?,
            destination: row.get("destination")?,
        })
    })
}
