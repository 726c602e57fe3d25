//! The `consumers` table.

use rusqlite::{OptionalExtension, Row, params};

use super::connection::SqliteInboundStore;
use crate::error::Result;
use crate::store::inbound::{Actor, ConsumerOffset, ConsumerStore, ExclusiveLock};

const SELECT_OFFSETS: &str =
    "SELECT name, acknowledged, (SELECT count(*) FROM observations WHERE id > acknowledged) FROM consumers";

impl ConsumerStore for SqliteInboundStore {
    fn try_lock_consumer(&self, name: &str) -> Result<Option<ExclusiveLock>> {
        self.try_lock_file(&format!("consumer:{name}"))
    }

    fn register_consumer(&self, name: &str, max_consumer_count: i64) -> Result<Option<i64>> {
        // A known name needs no write lock.
        let select = "SELECT acknowledged FROM consumers WHERE name = ?";
        if let Some(acknowledged) = self.connection.query_row(select, [name], |row| row.get(0)).optional()? {
            return Ok(Some(acknowledged));
        }
        let insert = "INSERT INTO consumers (name) SELECT ? WHERE (SELECT count(*) FROM consumers) < ?
                      ON CONFLICT DO UPDATE SET name = name RETURNING acknowledged";
        Ok(self.connection.query_row(insert, params![name, max_consumer_count], |row| row.get(0)).optional()?)
    }

    fn advance_consumer(&self, name: &str, id: i64, actor: Actor) -> Result<()> {
        let update = "UPDATE consumers SET acknowledged = max(acknowledged, ?1),
                      user_acknowledged = max(user_acknowledged, iif(?2, ?1, 0)),
                      is_reserved = is_reserved OR (?2 AND acknowledged = 0) WHERE name = ?3";
        self.connection.execute(update, params![id, actor == Actor::User, name])?;
        Ok(())
    }

    fn reserve_consumer(&self, name: &str) -> Result<()> {
        let update =
            "UPDATE consumers SET is_reserved = 1, acknowledged = user_acknowledged WHERE name = ? AND NOT is_reserved";
        self.connection.execute(update, [name])?;
        Ok(())
    }

    fn is_consumer_reserved(&self, name: &str) -> Result<bool> {
        Ok(self.connection.prepare("SELECT 1 FROM consumers WHERE name = ? AND is_reserved")?.exists([name])?)
    }

    fn get_consumer_offset(&self, name: &str) -> Result<ConsumerOffset> {
        Ok(self.connection.query_row(&format!("{SELECT_OFFSETS} WHERE name = ?"), [name], read_offset)?)
    }

    fn list_consumer_offsets(&self) -> Result<Vec<ConsumerOffset>> {
        let mut select = self.connection.prepare(&format!("{SELECT_OFFSETS} ORDER BY name"))?;
        Ok(select.query_map([], read_offset)?.collect::<Result<_, _>>()?)
    }

    fn delete_consumer(&self, name: &str) -> Result<bool> {
        Ok(self.connection.execute("DELETE FROM consumers WHERE name = ?", [name])? > 0)
    }
}

fn read_offset(row: &Row) -> rusqlite::Result<ConsumerOffset> {
    Ok(ConsumerOffset { consumer: row.get(0)?, acknowledged: row.get(1)?, pending: row.get(2)? })
}
