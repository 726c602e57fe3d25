//! One run of one integration: what a source is given, and its only way to write.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::draft::Scrubbed;
use crate::config::{Period, Trust};
use crate::error::{Cause, Error, Result};
use crate::secret::Scrubber;
use crate::store::inbound::{ActiveRun, Batch, InboundStore, StateChange};
use crate::sync::lock;
use crate::vault::{AppliedState, Project};

/// A service that names a longer pause is asked again after this.
const MAX_PAUSE: Duration = Duration::from_secs(86_400);

/// What a run has done so far.
#[derive(Debug, Clone, Default)]
pub struct Progress {
    /// Steps taken, out of `total`. Both are 0 until the source knows how much there is to do.
    pub done: u64,
    pub total: u64,
    pub items: u64,
    /// The ids of the observations that it has committed.
    pub observations: Vec<RangeInclusive<i64>>,
    /// What it has left out, although that is no failure.
    pub gap: Option<String>,
}

impl Progress {
    pub fn observation_count(&self) -> i64 {
        self.observations.iter().map(|ids| ids.end() - ids.start() + 1).sum()
    }
}

#[derive(Clone, Default)]
pub(super) struct SharedProgress(Arc<Mutex<Progress>>);

impl SharedProgress {
    pub fn get(&self) -> MutexGuard<'_, Progress> {
        lock(&self.0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Deadline {
    pub at: Instant,
    timeout: Period,
}

impl Deadline {
    pub fn after(timeout: Period) -> Self {
        Self { at: Instant::now() + timeout.0, timeout }
    }

    pub fn check(&self) -> Result<()> {
        self.get_remaining().map(drop)
    }

    pub fn get_remaining(&self) -> Result<Duration> {
        self.at.checked_duration_since(Instant::now()).ok_or_else(|| self.build_timeout_error())
    }

    pub fn build_timeout_error(&self) -> Error {
        Error::failed(format!("timed out after {}", self.timeout))
            .help("what was taken in so far is kept; if the source is just slow, raise its `timeout`")
    }
}

pub(super) struct Run<'a> {
    pub name: &'a str,
    pub record: ActiveRun,
    pub trust: Trust,
    pub project: &'a Project,
    pub applied: &'a AppliedState,
    pub store: &'a dyn InboundStore,
    pub scrubber: &'a Scrubber,
    pub deadline: Deadline,
    pub force: bool,
    pub baseline: bool,
    pub progress: SharedProgress,
}

impl Run<'_> {
    /// What the source last saved with [`PollBatch::set_cursor`].
    pub fn load_cursor<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let cursor = self.store.get_cursor(self.record.integration)?.map(|json| serde_json::from_str(&json));
        cursor.transpose().cause(|| "its cursor in the state database is damaged")
    }

    pub fn has_seen(&self, key: &[u8]) -> Result<bool> {
        self.store.has_seen_key(self.record.integration, key)
    }

    /// Stores all that `fill` adds to the batch, or none of it. A run that has timed out stores nothing.
    pub fn commit_batch(&self, fill: impl FnOnce(&mut PollBatch) -> Result<()>) -> Result<()> {
        self.deadline.check()?;
        let mut batch = PollBatch::default();
        fill(&mut batch)?;
        let PollBatch { item_count, changes, observations } = batch;
        let observations = if self.baseline { Vec::new() } else { observations.into_iter().map(Into::into).collect() };
        let batch = Batch { deadline: self.deadline.at, trust: self.trust, item_count, observations, changes };
        let ids = self.store.commit_batch(self.record, batch)?.ok_or_else(|| self.deadline.build_timeout_error())?;
        let mut progress = self.progress.get();
        progress.items += u64::from(item_count);
        progress.observations.extend(ids.first().zip(ids.last()).map(|(first, last)| *first..=*last));
        Ok(())
    }

    /// Keeps the next run from being due before `pause` has passed. Returns the pause, rounded for display.
    pub fn postpone_next_run(&self, pause: Duration) -> Result<Period> {
        let minutes = pause.min(MAX_PAUSE).as_secs().div_ceil(60);
        self.store.pause_integration(self.record.integration, pause.min(MAX_PAUSE))?;
        Ok(Period::seconds(if minutes > 1 { minutes * 60 } else { pause.as_secs() }))
    }

    /// Makes health `gap` until a run leaves nothing out.
    pub fn report_gap(&self, message: String) {
        self.progress.get().gap = Some(message);
    }

    pub fn report_progress(&self, done: usize, total: usize) {
        let mut progress = self.progress.get();
        (progress.done, progress.total) = (done as u64, total as u64);
    }
}

/// What a source commits in one transaction.
#[derive(Default)]
pub(super) struct PollBatch {
    /// How many items the source ingested.
    pub item_count: u32,
    pub changes: Vec<StateChange>,
    pub observations: Vec<Scrubbed>,
}

impl PollBatch {
    pub fn mark_seen(&mut self, key: impl Into<Vec<u8>>) {
        self.changes.push(StateChange::MarkSeen(key.into()));
    }

    pub fn set_cursor(&mut self, cursor: &impl Serialize) -> Result<()> {
        self.changes.push(StateChange::SetCursor(serde_json::to_string(cursor).cause(|| "can't save the cursor")?));
        Ok(())
    }
}
