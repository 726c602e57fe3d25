//! The store traits. Every method blocks, and is one transaction. The store's clock supplies all stored times.

use std::time::Duration;

use jiff::Timestamp;

use super::batch::Batch;
use super::consumer::{Actor, ConsumerOffset};
use super::delivery::{DeliveryOutcome, NewDelivery};
use super::integration::{ActiveRun, IntegrationEntry, IntegrationId, IntegrationState, RunRecord, RunResult};
use super::lock::ExclusiveLock;
use super::observation::{Filter, Observation};
use super::source_state::{DeferredItem, Document, DocumentContent, DocumentStamp, SeriesRecord};
use crate::config::Retention;
use crate::error::Result;

/// One connection. It is not `Sync`: each thread opens its own, so that a slow query delays no other thread.
pub trait InboundStore: IntegrationStore + ObservationStore + SourceStateStore + ConsumerStore + Send {}

impl<T: IntegrationStore + ObservationStore + SourceStateStore + ConsumerStore + Send> InboundStore for T {}

pub trait IntegrationStore {
    /// Reads the clock that supplies the stored times.
    fn get_current_time(&self) -> Result<Timestamp>;

    /// Returns `None` while another holder has the lock.
    fn try_lock_integration(&self, name: &str) -> Result<Option<ExclusiveLock>>;

    /// Returns `None` if the integration has never run or received a delivery.
    fn find_integration(&self, name: &str, kind: &str) -> Result<Option<IntegrationId>>;

    /// Sorted by name.
    fn list_integrations(&self) -> Result<Vec<IntegrationEntry>>;

    fn get_integration_state(&self, name: &str, kind: &str) -> Result<IntegrationState>;

    /// Also deletes its observations, runs and source state.
    fn delete_integration(&self, integration: IntegrationId) -> Result<()>;

    /// Sets [`IntegrationState::resume_at`], until the next run begins.
    fn pause_integration(&self, integration: IntegrationId, duration: Duration) -> Result<()>;

    /// Registers the integration if it is new. The caller holds its lock, so an unfinished run is marked `interrupted`.
    fn begin_run(&self, name: &str, kind: &str) -> Result<ActiveRun>;

    /// Only this makes `run` the integration's last run, so an integration whose run was killed stays due.
    fn end_run(&self, run: ActiveRun, result: &RunResult) -> Result<()>;

    /// Oldest first.
    fn list_runs(&self, integration: IntegrationId) -> Result<Vec<RunRecord>>;
}

/// Ids are never reused, and observations become visible in the order of their ids: consumers rely on both.
pub trait ObservationStore {
    /// Stores all of `batch`, and returns the ids of its observations, which are consecutive.
    /// Returns `None`, and stores nothing, if `batch.deadline` has passed.
    fn commit_batch(&self, run: ActiveRun, batch: Batch) -> Result<Option<Vec<i64>>>;

    /// Returns one outcome for each delivery, once all are durable. `deliveries` is consumed inside the transaction,
    /// and each is dropped before the next is taken.
    fn commit_deliveries(&self, deliveries: &mut dyn Iterator<Item = NewDelivery>) -> Result<Vec<DeliveryOutcome>>;

    /// Returns the excerpt.
    fn get_observation(&self, id: i64) -> Result<Option<Observation>>;

    /// Returns excerpts, oldest first. To page through many, set `filter.limit` and advance `filter.after`.
    /// A search may update its index in transactions of its own.
    fn list_observations(&self, filter: &Filter) -> Result<Vec<Observation>>;

    /// Replaces the excerpt with the full content, if that is stored.
    fn load_full_fields(&self, observation: &mut Observation) -> Result<()>;

    /// The greatest id that was ever assigned, or 0.
    fn get_last_observation_id(&self) -> Result<i64>;

    fn count_observations(&self, integration: IntegrationId) -> Result<i64>;

    /// Streams the fingerprint and the `data` of each observation to `visit`.
    fn scan_observation_data(&self, integration: IntegrationId, visit: &mut dyn FnMut(&str, &str)) -> Result<()>;

    /// Deletes expired runs and signatures, and the expired observations that every consumer has acknowledged.
    fn delete_expired_records(&self, retention: &Retention) -> Result<()>;

    /// When [`Self::delete_expired_records`] last ran.
    fn get_last_sweep_time(&self) -> Result<Option<Timestamp>>;
}

/// Reads what [`ObservationStore::commit_batch`] wrote. It can't change while the caller holds the integration's lock.
pub trait SourceStateStore {
    fn get_cursor(&self, integration: IntegrationId) -> Result<Option<String>>;

    fn has_seen_key(&self, integration: IntegrationId, key: &[u8]) -> Result<bool>;

    /// Sorted by path.
    fn list_documents(&self, integration: IntegrationId) -> Result<Vec<Document>>;

    /// Returns each path with its stamp. With `retry_failed`, a `failed` document has none.
    fn list_document_stamps(
        &self,
        integration: IntegrationId,
        retry_failed: bool,
    ) -> Result<Vec<(Vec<u8>, Option<DocumentStamp>)>>;

    /// Streams each document that has a last content to `visit`, sorted by path.
    fn scan_document_contents(&self, integration: IntegrationId, visit: &mut dyn FnMut(DocumentContent)) -> Result<()>;

    fn count_failed_documents(&self, integration: IntegrationId) -> Result<i64>;

    /// Least recently attempted first.
    fn list_deferred_fingerprints(&self, integration: IntegrationId) -> Result<Vec<String>>;

    fn get_deferred_item(&self, integration: IntegrationId, fingerprint: &str) -> Result<DeferredItem>;

    /// Streams the JSON array of each commit's paths to `visit`.
    fn scan_changed_paths(&self, integration: IntegrationId, visit: &mut dyn FnMut(&str)) -> Result<()>;

    /// Returns the series of `query`, or of all queries, sorted by query and labels.
    fn list_series(&self, integration: IntegrationId, query: Option<&str>) -> Result<Vec<SeriesRecord>>;
}

pub trait ConsumerStore {
    /// Returns `None` while another holder has the lock.
    fn try_lock_consumer(&self, name: &str) -> Result<Option<ExclusiveLock>>;

    /// Returns the last acknowledged id, which is 0 for a new name. Returns `None` if the name is new and there are
    /// `max_consumer_count` consumers already.
    fn register_consumer(&self, name: &str, max_consumer_count: i64) -> Result<Option<i64>>;

    /// Raises the last acknowledged id to `id`. It never decreases.
    fn advance_consumer(&self, name: &str, id: i64, actor: Actor) -> Result<()>;

    /// Unless the consumer is reserved already, reserves it and reverts what [`Actor::Session`] acknowledged.
    fn reserve_consumer(&self, name: &str) -> Result<()>;

    fn is_consumer_reserved(&self, name: &str) -> Result<bool>;

    /// Fails if the consumer isn't registered.
    fn get_consumer_offset(&self, name: &str) -> Result<ConsumerOffset>;

    /// Sorted by name.
    fn list_consumer_offsets(&self) -> Result<Vec<ConsumerOffset>>;

    /// Returns whether the consumer existed.
    fn delete_consumer(&self, name: &str) -> Result<bool>;
}
