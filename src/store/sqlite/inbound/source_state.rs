//! Cursors, and the `seen`, `documents`, `deferred_items`, `changes` and `series` tables.

use rusqlite::{Params, Transaction, params};

use super::connection::SqliteInboundStore;
use crate::error::Result;
use crate::store::inbound::{
    DeferredItem, Document, DocumentContent, DocumentStamp, Fingerprint, IntegrationId, LastContent, NewDocument,
    Sample, SeriesRecord, SourceStateStore, StateChange, get_time_ms,
};

impl SourceStateStore for SqliteInboundStore {
    fn get_cursor(&self, integration: IntegrationId) -> Result<Option<String>> {
        let select = "SELECT cursor FROM integrations WHERE id = ?";
        Ok(self.connection.query_row(select, [integration.0], |row| row.get(0))?)
    }

    fn has_seen_key(&self, integration: IntegrationId, key: &[u8]) -> Result<bool> {
        let mut select = self.connection.prepare_cached("SELECT 1 FROM seen WHERE integration = ? AND key = ?")?;
        Ok(select.exists(params![integration.0, key])?)
    }

    fn list_documents(&self, integration: IntegrationId) -> Result<Vec<Document>> {
        let select = "SELECT path, status, fingerprint, reason FROM documents WHERE integration = ? ORDER BY path";
        let mut select = self.connection.prepare(select)?;
        let documents = select.query_map([integration.0], |row| {
            let (path, status, fingerprint, reason): (Vec<u8>, _, Option<Fingerprint>, _) = row.try_into()?;
            let path = String::from_utf8_lossy(&path).into();
            Ok(Document { path, status, fingerprint: fingerprint.map(hex::encode), reason })
        })?;
        Ok(documents.collect::<Result<_, _>>()?)
    }

    fn list_document_stamps(
        &self,
        integration: IntegrationId,
        retry_failed: bool,
    ) -> Result<Vec<(Vec<u8>, Option<DocumentStamp>)>> {
        let select = "SELECT path, iif(?2 AND status = 'failed', NULL, stamp) FROM documents WHERE integration = ?1";
        let mut select = self.connection.prepare(select)?;
        Ok(select.query_map(params![integration.0, retry_failed], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    fn scan_document_contents(&self, integration: IntegrationId, visit: &mut dyn FnMut(DocumentContent)) -> Result<()> {
        let mut select = self.connection.prepare(
            "SELECT path, nullif(last_fingerprint, x''), status = 'ingested' FROM documents
             WHERE integration = ? AND last_fingerprint IS NOT NULL ORDER BY path",
        )?;
        for row in select.query_map([integration.0], |row| <(Vec<u8>, Option<Fingerprint>, bool)>::try_from(row))? {
            let (path, fingerprint, is_ingested) = row?;
            let last_content = fingerprint.map_or(LastContent::Unknown, LastContent::Known);
            visit(DocumentContent { path: &path, last_content, is_ingested });
        }
        Ok(())
    }

    fn count_failed_documents(&self, integration: IntegrationId) -> Result<i64> {
        let select = "SELECT count(*) FROM documents WHERE integration = ? AND status = 'failed'";
        Ok(self.connection.query_row(select, [integration.0], |row| row.get(0))?)
    }

    fn list_deferred_fingerprints(&self, integration: IntegrationId) -> Result<Vec<String>> {
        let select = "SELECT fingerprint FROM deferred_items WHERE integration = ? ORDER BY last_attempt, rowid";
        Ok(self.connection.prepare(select)?.query_map([integration.0], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn get_deferred_item(&self, integration: IntegrationId, fingerprint: &str) -> Result<DeferredItem> {
        let select = "SELECT id, item, first_attempt, attempt_count FROM deferred_items WHERE integration = ? AND fingerprint = ?";
        Ok(self.connection.query_row(select, params![integration.0, fingerprint], |row| {
            let (id, json, first_attempt_ms, attempt_count) = row.try_into()?;
            Ok(DeferredItem { id, json, first_attempt_ms, attempt_count })
        })?)
    }

    fn scan_changed_paths(&self, integration: IntegrationId, visit: &mut dyn FnMut(&str)) -> Result<()> {
        let mut select = self.connection.prepare("SELECT paths FROM changes WHERE integration = ?")?;
        for paths in select.query_map([integration.0], |row| row.get::<_, String>(0))? {
            visit(&paths?);
        }
        Ok(())
    }

    fn list_series(&self, integration: IntegrationId, query: Option<&str>) -> Result<Vec<SeriesRecord>> {
        let mut select = self.connection.prepare_cached(
            "SELECT query, labels, time, value, breach FROM series
             WHERE integration = ?1 AND (?2 IS NULL OR query = ?2) ORDER BY query, labels",
        )?;
        let records = select.query_map(params![integration.0, query], |row| {
            let (query, labels, time_ms, value, breach) = row.try_into()?;
            Ok(SeriesRecord { query, time_ms, sample: Sample { labels, value, breach } })
        })?;
        Ok(records.collect::<Result<_, _>>()?)
    }
}

pub fn apply_change(transaction: &Transaction, integration: IntegrationId, change: StateChange) -> Result<()> {
    let integration_id = integration.0;
    match change {
        StateChange::SetCursor(json) => execute_cached(
            transaction,
            "UPDATE integrations SET cursor = ? WHERE id = ?",
            params![json, integration_id],
        ),
        StateChange::MarkSeen(key) => insert_seen_key(transaction, integration, &key).map(drop),
        StateChange::PutDocument(NewDocument { path, stamp, status, fingerprint, reason, last_content }) => {
            let last_fingerprint = last_content.as_ref().map(|content| match content {
                LastContent::Known(fingerprint) => &fingerprint[..],
                LastContent::Unknown => &[],
            });
            let row = params![integration_id, path, stamp, status, fingerprint, reason, last_fingerprint];
            execute_cached(transaction, "REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        }
        StateChange::DeleteDocument { path } => {
            let delete = "DELETE FROM documents WHERE integration = ? AND path = ?";
            execute_cached(transaction, delete, params![integration_id, path])
        }
        StateChange::DeferItem { fingerprint, id, json } => {
            let upsert = "INSERT INTO deferred_items VALUES (?1, ?2, ?3, ?4, ?4, 1, ?5)
                          ON CONFLICT DO UPDATE SET last_attempt = ?4, attempt_count = attempt_count + 1";
            execute_cached(transaction, upsert, params![integration_id, fingerprint, id, get_time_ms(), json])
        }
        StateChange::DeleteDeferredItem { fingerprint } => {
            let delete = "DELETE FROM deferred_items WHERE integration = ? AND fingerprint = ?";
            execute_cached(transaction, delete, params![integration_id, fingerprint])
        }
        StateChange::AddChangedPaths(paths) => {
            execute_cached(transaction, "INSERT INTO changes VALUES (?, ?)", params![integration_id, paths])
        }
        StateChange::ClearChangedPaths => {
            execute_cached(transaction, "DELETE FROM changes WHERE integration = ?", [integration_id])
        }
        StateChange::PutSamples { query, samples, max_series_count } => {
            let now_ms = get_time_ms();
            for Sample { labels, value, breach } in samples {
                let row = params![integration_id, query, labels, now_ms, value, breach];
                execute_cached(transaction, "REPLACE INTO series VALUES (?, ?, ?, ?, ?, ?)", row)?;
            }
            let delete = "DELETE FROM series WHERE integration = ?1 AND query = ?2 AND labels IN (
                              SELECT labels FROM series WHERE integration = ?1 AND query = ?2
                              ORDER BY time = ?3 DESC, time DESC LIMIT -1 OFFSET ?4)";
            execute_cached(transaction, delete, params![integration_id, query, now_ms, max_series_count])
        }
        StateChange::DeleteSeries { query } => execute_cached(
            transaction,
            "DELETE FROM series WHERE integration = ? AND query = ?",
            params![integration_id, query],
        ),
    }
}

/// Returns whether `key` is new.
pub fn insert_seen_key(transaction: &Transaction, integration: IntegrationId, key: &[u8]) -> Result<bool> {
    let mut insert = transaction.prepare_cached("INSERT OR IGNORE INTO seen VALUES (?, ?)")?;
    Ok(insert.execute(params![integration.0, key])? == 1)
}

fn execute_cached(transaction: &Transaction, statement: &str, parameters: impl Params) -> Result<()> {
    transaction.prepare_cached(statement)?.execute(parameters)?;
    Ok(())
}
