//! Observations, cursors, documents and consumers: the records, and the traits that a database implements.

mod batch;
pub(super) mod clock;
mod consumer;
#[cfg(test)]
pub(super) mod contract;
mod delivery;
mod integration;
mod lock;
mod observation;
pub(super) mod retention;
mod source_state;
mod traits;

pub use batch::{Batch, StateChange};
pub use clock::get_time_ms;
pub use consumer::{Actor, ConsumerOffset};
pub use delivery::{DeliveryIdentity, DeliveryOutcome, IDENTITY_BYTES, MAX_SKEW_SECONDS, NewDelivery};
pub use integration::{ActiveRun, IntegrationEntry, IntegrationId, IntegrationState, RunRecord, RunResult};
pub use lock::ExclusiveLock;
pub use observation::{Filter, NewObservation, Observation, Provenance};
pub use source_state::{
    DeferredItem, Document, DocumentContent, DocumentStamp, Fingerprint, LastContent, NewDocument, Sample, SeriesRecord,
};
pub use traits::{ConsumerStore, InboundStore, IntegrationStore, ObservationStore, SourceStateStore};
