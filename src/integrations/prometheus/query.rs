//! Ad hoc queries, and the values that polls have recorded.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::api::{self, Answer, Series};
use crate::client::Client;
use crate::config::Config;
use crate::error::Result;
use crate::integrations::lookup::{find_stored_id, get_integration_of_kind};
use crate::store::inbound::{InboundStore, Sample, SeriesRecord};

/// For one query.
pub const MAX_SERIES: usize = 1000;
const AD_HOC_TIMEOUT: Duration = Duration::from_secs(60);

/// Runs any query on an integration's endpoint.
pub fn run_query(client: &Client, config: &Config, name: &str, expr: &str) -> Result<Answer> {
    get_integration_of_kind(config, name, "prometheus")?;
    let mut first = Vec::new();
    let see = |series: &Series| first.extend((first.len() <= MAX_SERIES).then(|| series.clone()));
    let mut answer = api::ask(client, name, expr, AD_HOC_TIMEOUT, see)?;
    answer.series = first;
    answer.keep(MAX_SERIES);
    if answer.oversized > 0 {
        answer.partial = true;
        answer.warnings.push(format!("{} series with labels of over 8 KiB are left out", answer.oversized));
    }
    Ok(answer)
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LastValue {
    pub query: String,
    #[serde(flatten)]
    pub series: Series,
    /// `above` or `below`, from a crossing until its recovery.
    pub breach: Option<String>,
}

impl From<SeriesRecord> for LastValue {
    fn from(SeriesRecord { query, time_ms, sample: Sample { labels, value, breach } }: SeriesRecord) -> Self {
        let labels = serde_json::from_str(&labels).unwrap_or_default();
        Self { query, series: Series { labels, value: value.to_string(), time: time_ms as f64 / 1000.0 }, breach }
    }
}

/// Sorted by query.
pub fn list_last_values(store: &dyn InboundStore, config: &Config, name: &str) -> Result<Vec<LastValue>> {
    let Some(integration) = find_stored_id(store, config, name, "prometheus")? else { return Ok(Vec::new()) };
    Ok(store.list_series(integration, None)?.into_iter().map(LastValue::from).collect())
}
