//! Deletions that apply to both `grants` and `approvals`.

use super::transaction::Transaction;
use crate::error::Result;
use crate::store::consent::{ConnectorIdentity, Revocation};

pub fn revoke_consent(transaction: &Transaction, target: Option<&str>) -> Result<Vec<Revocation>> {
    let mut revocations = Vec::new();
    for source in ["grants WHERE", "approvals WHERE state = 'approved' AND"] {
        let delete = format!("DELETE FROM {source} (?1 IS NULL OR ?1 IN (id, connector)) RETURNING id, connector");
        let read_row = |row: &rusqlite::Row| Ok(Revocation { id: row.get(0)?, connector: row.get(1)? });
        revocations.extend(transaction.query_rows(&delete, [target], read_row)?);
    }
    Ok(revocations)
}

pub fn retain_connectors(transaction: &Transaction, connectors: &[ConnectorIdentity]) -> Result<()> {
    for table in ["grants", "approvals"] {
        let query = format!("SELECT id, connector, destination, coalesce(network, '') FROM {table}");
        let rows: Vec<(String, String, String, String)> = transaction.query_rows(&query, [], |row| row.try_into())?;
        for (id, name, destination, network) in rows {
            // An approval has no network until it is approved.
            let is_current = connectors.iter().any(|current| {
                current.name == name
                    && current.destination == destination
                    && (network.is_empty() || current.network == network)
            });
            if !is_current {
                transaction.execute(&format!("DELETE FROM {table} WHERE id = ?"), [id])?;
            }
        }
    }
    Ok(())
}
