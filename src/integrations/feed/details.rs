//! The `detail` of each item. One that fails is retried by later runs, and blocks no other item.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::item::{Attempts, Item};
use super::pages::{DetailError, Pages};
use crate::error::{Error, Result};
use crate::integrations::draft::{Scrubbed, scrub_and_truncate};
use crate::integrations::json::Json;
use crate::integrations::run::PollBatch;
use crate::store::inbound::{DeferredItem, StateChange, get_time_ms};

/// Past both, the item is reported as the list showed it.
const RETRY_PERIOD_MS: i64 = 86_400_000;
const MIN_ATTEMPTS: u32 = 3;
const MAX_REASON_CHARS: usize = 300;

pub enum Disposition {
    /// With the length of the detail.
    Report(Scrubbed, usize),
    Defer,
    /// A baseline makes no observation.
    Skip,
}

impl Disposition {
    pub fn byte_count(&self) -> usize {
        if let Self::Report(_, byte_count) = self { *byte_count } else { 0 }
    }
}

pub struct Details<'a> {
    pages: &'a Pages<'a>,
    /// The items that earlier runs deferred, least recently tried first.
    deferred_fingerprints: Vec<String>,
    failure_count: usize,
    /// The first failure or the pause, with the id of its item.
    failure: Option<(String, Error)>,
    is_paused: bool,
}

impl<'a> Details<'a> {
    pub fn load(pages: &'a Pages<'a>) -> Result<Self> {
        let deferred_fingerprints = pages.run.store.list_deferred_fingerprints(pages.run.record.integration)?;
        Ok(Self { pages, deferred_fingerprints, failure_count: 0, failure: None, is_paused: false })
    }

    pub fn deferred_count(&self) -> usize {
        self.deferred_fingerprints.len()
    }

    /// The service has asked for no more requests.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub fn load_deferred(&self, index: usize) -> Result<Item> {
        let (run, fingerprint) = (self.pages.run, self.deferred_fingerprints[index].clone());
        let DeferredItem { id, json, first_attempt_ms, attempt_count } =
            run.store.get_deferred_item(run.record.integration, &fingerprint)?;
        Ok(Item {
            id,
            fingerprint,
            json,
            attempts: Some(Attempts { first_ms: first_attempt_ms, count: attempt_count }),
        })
    }

    pub fn fetch(&mut self, item: &Item) -> Disposition {
        let Pages { run, feed, .. } = self.pages;
        if run.baseline {
            return Disposition::Skip;
        }
        let report =
            |detail, byte_count| Disposition::Report(item.to_draft(feed, detail).scrub(run.scrubber), byte_count);
        let Some(template) = &feed.detail else { return report(None, 0) };
        let target = template.replace("{id}", &utf8_percent_encode(&item.id, NON_ALPHANUMERIC).to_string());
        let has_expired = item.attempts.is_some_and(|attempts| {
            attempts.count + 1 >= MIN_ATTEMPTS && get_time_ms() - attempts.first_ms >= RETRY_PERIOD_MS
        });
        let error = match self.pages.read_detail(&target) {
            Ok(body) => {
                let detail = Json::from(&*body);
                return report((!detail.is_null()).then_some(Ok(detail)), detail.as_str().len());
            }
            Err(DetailError::Gone(error)) => error,
            Err(DetailError::Failed(error)) if has_expired => error,
            Err(DetailError::Failed(error)) => {
                self.failure_count += 1;
                self.failure.get_or_insert((item.id.clone(), error));
                return Disposition::Defer;
            }
            Err(DetailError::Paused(error)) => {
                self.failure_count += 1;
                (self.failure, self.is_paused) = (Some((item.id.clone(), error)), true);
                return Disposition::Defer;
            }
        };
        let reason = scrub_and_truncate(error.message, MAX_REASON_CHARS, run.scrubber);
        run.report_gap(format!("item {} was reported without its `detail`: {reason}", item.id));
        report(Some(Err(&reason)), 0)
    }

    pub fn record_item(&self, batch: &mut PollBatch, item: Item, disposition: Disposition) {
        let Item { id, fingerprint, json, attempts } = item;
        match disposition {
            Disposition::Defer => {
                let id = self.pages.run.scrubber.scrub_text(id);
                return batch.changes.push(StateChange::DeferItem { fingerprint, id, json });
            }
            Disposition::Report(observation, _) => batch.observations.push(observation),
            Disposition::Skip => {}
        }
        if attempts.is_some() {
            batch.changes.push(StateChange::DeleteDeferredItem { fingerprint });
        }
    }

    /// The error of a run that has deferred items.
    pub fn report(&mut self) -> Option<Error> {
        let (id, error) = self.failure.take()?;
        let count = self.failure_count;
        let help = "each poll retries them; after a day they are reported as the list shows them";
        let message = format!("can't read the `detail` of {count} of the items, such as {id}: {error}");
        Some(Error::failed(message).help(error.help.as_deref().unwrap_or(help)))
    }
}
