//! One run over the named queries.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::{self, Answer, Series};
use super::event::{self, Event, Side, State};
use super::query::{LastValue, MAX_SERIES};
use crate::client::Client;
use crate::config::{Prometheus, Query};
use crate::error::{Error, Result};
use crate::integrations::draft::{DEFAULT_SALIENCE, Draft};
use crate::integrations::run::{PollBatch, Run};
use crate::secret::sha256_hex;
use crate::store::inbound::{Sample, StateChange, get_time_ms};

/// A series that has disappeared is kept up to this limit, so that its return isn't a new crossing.
const MAX_STORED_SERIES: u32 = 5000;

/// By query.
type Cursor = BTreeMap<String, QueryCursor>;

#[derive(Serialize, Deserialize)]
struct QueryCursor {
    /// The digest of the URL and the expression. Values of another are no ground for a comparison.
    source: String,
    /// It has been said that some series are left out.
    capped: bool,
}

pub(in crate::integrations) fn poll_queries(run: &Run, settings: &Prometheus, client: &Client) -> Result<()> {
    let mut cursor = run.load_cursor::<Cursor>()?.unwrap_or_default();
    let source = |query: &Query| sha256_hex(format!("{} {}", settings.url, query.expr).as_bytes());
    let outdated = |name: &String, query_cursor: &mut QueryCursor| {
        settings.queries.get(name).map(source).as_ref() != Some(&query_cursor.source)
    };
    let outdated: Vec<_> = cursor.extract_if(.., outdated).collect();
    if !outdated.is_empty() {
        run.commit_batch(|batch| {
            batch.changes.extend(outdated.into_iter().map(|(query, _)| StateChange::DeleteSeries { query }));
            batch.set_cursor(&cursor)
        })?;
    }
    let mut failures = Vec::new();
    for (done, (name, query)) in settings.queries.iter().enumerate() {
        run.report_progress(done, settings.queries.len());
        // A query that hangs leaves time for the rest.
        let timeout = run.deadline.get_remaining()? / if done + 1 < settings.queries.len() { 2 } else { 1 };
        let mut query_poll = QueryPoll::new(run, name, query)?;
        match api::ask(client, run.name, &query.expr, timeout, |series| query_poll.add_series(series))
            .and_then(require_complete)
        {
            Err(error) => failures.push((name, error)),
            Ok(answer) => run.commit_batch(|batch| {
                let query_cursor =
                    cursor.entry(name.clone()).or_insert_with(|| QueryCursor { source: source(query), capped: false });
                query_poll.record_samples(batch, query_cursor, answer.oversized);
                batch.set_cursor(&cursor)
            })?,
        }
    }
    let messages: Vec<_> = failures.iter().map(|(name, error)| format!("query {name}: {error}")).collect();
    failures.pop().map_or(Ok(()), |(_, error)| Err(Error { message: messages.join("; "), ..error }))
}

fn require_complete(answer: Answer) -> Result<Answer> {
    if answer.partial {
        let warnings: String = answer.warnings.iter().map(|warning| format!(": {warning}")).collect();
        return Err(Error::failed(format!("the result is partial, so it wasn't used{warnings}")));
    }
    if !answer.is_instant {
        return Err(Error::failed("it gives a range or a string, not one number for each series")
            .help("wrap a range in a function such as rate() or max_over_time()"));
    }
    Ok(answer)
}

/// One query's part of a run.
struct QueryPoll<'a> {
    run: &'a Run<'a>,
    name: &'a str,
    query: &'a Query,
    states: HashMap<BTreeMap<String, String>, State>,
    /// By whether they are new, and then by selector: those that are being watched have priority under the cap.
    found: BTreeMap<(bool, String), (f64, Series)>,
    count: usize,
}

impl<'a> QueryPoll<'a> {
    fn new(run: &'a Run<'a>, name: &'a str, query: &'a Query) -> Result<Self> {
        let state = |LastValue { series, breach, .. }| {
            let breach = Side::BOTH.into_iter().find(|side| breach.as_deref() == Some(side.as_str()));
            Some((series.labels, State { value: series.value.parse().ok()?, breach }))
        };
        let records = run.store.list_series(run.record.integration, Some(name))?;
        let states = records.into_iter().map(LastValue::from).filter_map(state).collect();
        Ok(Self { run, name, query, states, found: BTreeMap::new(), count: 0 })
    }

    fn add_series(&mut self, series: &Series) {
        // NaN and the infinities say nothing of where a series stands.
        let Some(value) = series.value.parse().ok().filter(|value: &f64| value.is_finite()) else { return };
        self.count += 1;
        let key = (!self.states.contains_key(&series.labels), series.selector());
        self.found.entry(key).or_insert_with(|| (value, series.clone()));
        if self.found.len() > MAX_SERIES {
            self.found.pop_last();
        }
    }

    fn record_samples(&self, batch: &mut PollBatch, query_cursor: &mut QueryCursor, oversized: usize) {
        let Self { states, found, .. } = self;
        let count = self.count + oversized;
        if !std::mem::replace(&mut query_cursor.capped, found.len() < count) && query_cursor.capped {
            batch.observations.push(self.describe_cap(count, found.len()).scrub(self.run.scrubber));
        }
        if query_cursor.capped {
            self.run.report_gap(self.describe_cap(count, found.len()).title);
        }
        let mut samples = Vec::new();
        for &(value, ref series) in found.values() {
            let last = states.get(&series.labels).copied();
            let (state, event) = event::evaluate_sample(self.query, last, value);
            batch.item_count += u32::from(last.is_none());
            let breach = state.breach.map(|side| side.as_str().into());
            samples.push(Sample { labels: json!(series.labels).to_string(), value, breach });
            if let Some(event) = event {
                batch.observations.push(self.describe_event(series, value, last, event).scrub(self.run.scrubber));
            }
        }
        batch.changes.push(StateChange::PutSamples {
            query: self.name.into(),
            samples,
            max_series_count: MAX_STORED_SERIES,
        });
    }

    fn describe_event(&self, series: &Series, value: f64, last: Option<State>, event: Event) -> Draft {
        let reference = format!("{} {}", self.name, series.selector()).trim_end().to_owned();
        let data = json!({
            "event": event.kind, "query": self.name, "expr": self.query.expr, "labels": series.labels,
            "value": value, "previous": last.map(|last| last.value), "threshold": event.threshold,
        });
        let title = format!("{reference} {}", event.phrase);
        Draft { salience: event.salience, data: data.to_string(), ..self.build_draft(title, reference) }
    }

    fn describe_cap(&self, count: usize, watched: usize) -> Draft {
        let title = format!("{} has {count} series, and only {watched} are watched: aggregate it", self.name);
        Draft {
            data: json!({ "gap": "series", "query": self.name, "left_out": count - watched }).to_string(),
            ..self.build_draft(title, self.name.into())
        }
    }

    fn build_draft(&self, title: String, reference: String) -> Draft {
        Draft {
            fingerprint: sha256_hex(format!("{title} {}", get_time_ms()).as_bytes()),
            text: format!("{title}\n\n{}", self.query.expr),
            title,
            reference,
            salience: DEFAULT_SALIENCE,
            data: "{}".into(),
        }
    }
}
