//! The transactions and queries of [`ObservationStore`].

use std::time::Instant;

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};
use serde_json::value::RawValue;

use super::connection::{SqliteInboundStore, begin_write};
use super::observation_rows::{COLUMNS, TABLES, insert_observations, read_observation, select_last_id};
use super::{deliveries, retention, search, source_state};
use crate::config::Retention;
use crate::error::{Cause, Result};
use crate::store::inbound::clock::to_timestamp;
use crate::store::inbound::{
    ActiveRun, Batch, DeliveryOutcome, Filter, IntegrationId, NewDelivery, Observation, ObservationStore,
};

impl ObservationStore for SqliteInboundStore {
    fn commit_batch(&self, run: ActiveRun, batch: Batch) -> Result<Option<Vec<i64>>> {
        let transaction = begin_write(&self.connection)?;
        if Instant::now() > batch.deadline {
            return Ok(None);
        }
        for change in batch.changes {
            source_state::apply_change(&transaction, run.integration, change)?;
        }
        let ids = insert_observations(&transaction, run.integration, batch.trust, batch.observations)?;
        let item_count = i64::from(batch.item_count);
        transaction
            .execute("UPDATE integrations SET items = items + ? WHERE id = ?", [item_count, run.integration.0])?;
        transaction.execute(
            "UPDATE runs SET items = items + ?, observations = observations + ? WHERE id = ?",
            [item_count, ids.len() as i64, run.id],
        )?;
        transaction.commit()?;
        Ok(Some(ids))
    }

    fn commit_deliveries(&self, deliveries: &mut dyn Iterator<Item = NewDelivery>) -> Result<Vec<DeliveryOutcome>> {
        // A sender doesn't retry a delivery that was accepted.
        self.enable_full_sync()?;
        let transaction = begin_write(&self.connection)?;
        let outcomes = deliveries.map(|delivery| deliveries::insert_delivery(&transaction, delivery));
        let outcomes = outcomes.collect::<Result<_>>()?;
        transaction.commit()?;
        Ok(outcomes)
    }

    fn get_observation(&self, id: i64) -> Result<Option<Observation>> {
        let mut select = self.connection.prepare_cached(&format!("SELECT {COLUMNS} FROM {TABLES} WHERE o.id = ?"))?;
        Ok(select.query_row([id], read_observation).optional()?)
    }

    fn list_observations(&self, filter: &Filter) -> Result<Vec<Observation>> {
        let expression = filter.search.as_deref().map(search::build_match_expression);
        // The index drives a search, so that a page of results costs no more than its own rows.
        let (index, condition, id) = match expression {
            Some(_) => {
                search::update_index(&self.connection)?;
                ("observation_words w CROSS JOIN", "observation_words MATCH ?3 AND o.id = w.rowid", "w.rowid")
            }
            None => ("", "?3 IS NULL", "o.id"),
        };
        let order = if filter.newest { "DESC" } else { "ASC" };
        let mut select = self.connection.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM {index} {TABLES}
             WHERE {condition} AND {id} > ?1 AND (?2 IS NULL OR i.name = ?2) ORDER BY {id} {order} LIMIT ?4"
        ))?;
        let parameters = params![filter.after, filter.integration, expression, filter.limit.map_or(-1, i64::from)];
        let mut observations = select.query_map(parameters, read_observation)?.collect::<Result<Vec<_>, _>>()?;
        observations.sort_by_key(|observation| observation.id);
        Ok(observations)
    }

    fn load_full_fields(&self, observation: &mut Observation) -> Result<()> {
        let mut select = self.connection.prepare_cached("SELECT name, value FROM full_fields WHERE observation = ?")?;
        for field in select.query_map([observation.id], |row| <(String, String)>::try_from(row))? {
            let (name, value) = field?;
            match name.as_str() {
                "title" => observation.title = value,
                "text" => observation.text = value,
                "reference" => observation.reference = value,
                _ => {
                    observation.data =
                        RawValue::from_string(value).cause(|| "an observation's stored data is damaged")?;
                }
            }
            observation.truncated = false;
        }
        Ok(())
    }

    fn get_last_observation_id(&self) -> Result<i64> {
        select_last_id(&self.connection)
    }

    fn count_observations(&self, integration: IntegrationId) -> Result<i64> {
        let select = "SELECT count(*) FROM observations WHERE integration = ?";
        Ok(self.connection.query_row(select, [integration.0], |row| row.get(0))?)
    }

    fn scan_observation_data(&self, integration: IntegrationId, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        let mut select = self.connection.prepare("SELECT fingerprint, data FROM observations WHERE integration = ?")?;
        for row in select.query_map([integration.0], |row| <(String, String)>::try_from(row))? {
            let (fingerprint, data) = row?;
            visit(&fingerprint, &data);
        }
        Ok(())
    }

    fn delete_expired_records(&self, retention: &Retention) -> Result<()> {
        let transaction = begin_write(&self.connection)?;
        retention::delete_expired_records(&transaction, retention)?;
        Ok(transaction.commit()?)
    }

    fn get_last_sweep_time(&self) -> Result<Option<Timestamp>> {
        Ok(retention::select_last_sweep_ms(&self.connection)?.map(to_timestamp))
    }
}
