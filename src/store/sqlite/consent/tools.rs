//! The `tool_definitions` table.

use rusqlite::params;

use super::transaction::Transaction;
use crate::error::{Error, Result};
use crate::store::consent::{ConnectorIdentity, MAX_TOOLS_PER_CONNECTOR, ToolServer};

pub fn record_tool_definitions(
    transaction: &Transaction,
    server: &ToolServer,
    tools: &[(String, String)],
) -> Result<()> {
    let ToolServer { connector, destination } = server;
    let upsert = "INSERT INTO tool_definitions VALUES (?1, ?2, ?3, ?4, 0)
        ON CONFLICT DO UPDATE SET digest = ?4, is_changed = 1 WHERE digest != ?4";
    for (name, digest) in tools {
        transaction.execute(upsert, [connector, destination, name, digest])?;
    }
    let query = "SELECT count(*) FROM tool_definitions WHERE connector = ?";
    if transaction.query_value::<i64>(query, [connector])? > Some(MAX_TOOLS_PER_CONNECTOR as i64) {
        return Err(Error::failed(format!("{connector} has listed over {MAX_TOOLS_PER_CONNECTOR} tools"))
            .help("to forget them, remove the connector, run `muse apply`, and add it again"));
    }
    Ok(())
}

pub fn find_changed_tool(transaction: &Transaction, server: &ToolServer, name: &str) -> Result<Option<String>> {
    let query =
        "SELECT digest FROM tool_definitions WHERE connector = ? AND destination = ? AND name = ? AND is_changed";
    transaction.query_value(query, params![server.connector, server.destination, name])
}

pub fn accept_tool_definition(transaction: &Transaction, server: &ToolServer, name: &str, digest: &str) -> Result<()> {
    let update = "UPDATE tool_definitions SET is_changed = 0 WHERE connector = ? AND destination = ? AND name = ? AND digest = ?";
    transaction.execute(update, params![server.connector, server.destination, name, digest])
}

pub fn retain_connectors(transaction: &Transaction, connectors: &[ConnectorIdentity]) -> Result<()> {
    let query = "SELECT DISTINCT connector, destination FROM tool_definitions";
    for (name, destination) in transaction.query_rows::<(String, String)>(query, [], |row| row.try_into())? {
        if !connectors.iter().any(|current| current.name == name && current.destination == destination) {
            let delete = "DELETE FROM tool_definitions WHERE connector = ? AND destination = ?";
            transaction.execute(delete, [name, destination])?;
        }
    }
    Ok(())
}
