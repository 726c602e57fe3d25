//! Writes and reads the rows of `observations`.

use rusqlite::{Connection, Row, Transaction, params};
use serde_json::value::RawValue;

use crate::config::Trust;
use crate::error::Result;
use crate::store::inbound::clock::{get_time_ms, to_timestamp};
use crate::store::inbound::{IntegrationId, NewObservation, Observation, Provenance};

/// The columns of [`TABLES`] that [`read_observation`] takes.
pub const COLUMNS: &str = "o.id, o.time, i.id, i.name, i.kind, o.trust, o.title, o.text, o.reference, o.salience,
                           o.fingerprint, o.data, o.is_truncated";
pub const TABLES: &str = "observations o CROSS JOIN integrations i ON i.id = o.integration";

/// Returns the new ids.
pub fn insert_observations(
    transaction: &Transaction,
    integration: IntegrationId,
    trust: Trust,
    observations: impl IntoIterator<Item = NewObservation>,
) -> Result<Vec<i64>> {
    let mut insert = transaction.prepare_cached(
        "INSERT INTO observations
             (integration, time, trust, salience, fingerprint, reference, title, data, text, is_truncated)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let (time, trust) = (get_time_ms(), trust.as_str());
    let mut ids = Vec::new();
    for NewObservation { title, text, reference, salience, fingerprint, data, is_truncated, full_fields } in
        observations
    {
        let row =
            params![integration.0, time, trust, salience, fingerprint, reference, title, data, text, is_truncated];
        let id = insert.insert(row)?;
        for (name, value) in full_fields {
            transaction
                .prepare_cached("INSERT INTO full_fields VALUES (?, ?, ?)")?
                .execute(params![id, name, value])?;
        }
        ids.push(id);
    }
    let update = "UPDATE integrations SET observations = observations + ? WHERE id = ?";
    transaction.prepare_cached(update)?.execute([ids.len() as i64, integration.0])?;
    Ok(ids)
}

pub fn select_last_id(connection: &Connection) -> Result<i64> {
    let select = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'observations'";
    Ok(connection.query_row(select, [], |row| row.get(0))?)
}

pub fn read_observation(row: &Row) -> rusqlite::Result<Observation> {
    Ok(Observation {
        id: row.get(0)?,
        time: to_timestamp(row.get(1)?),
        integration: Provenance { id: row.get(2)?, name: row.get(3)?, kind: row.get(4)? },
        trust: if row.get::<_, String>(5)? == Trust::Source.as_str() { Trust::Source } else { Trust::Low },
        title: row.get(6)?,
        text: row.get(7)?,
        reference: row.get(8)?,
        salience: row.get(9)?,
        fingerprint: row.get(10)?,
        data: RawValue::from_string(row.get(11)?).unwrap_or_default(),
        truncated: row.get(12)?,
    })
}
