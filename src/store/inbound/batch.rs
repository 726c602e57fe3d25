//! What a run writes in one transaction.

use std::time::Instant;

use super::observation::NewObservation;
use super::source_state::{NewDocument, Sample};
use crate::config::Trust;

pub struct Batch {
    /// Checked once the transaction has begun, so that a run that timed out while it waited writes nothing.
    pub deadline: Instant,
    pub trust: Trust,
    /// How many items the source ingested, with or without an observation.
    pub item_count: u32,
    pub observations: Vec<NewObservation>,
    /// Applied in order.
    pub changes: Vec<StateChange>,
}

/// A change to what [`SourceStateStore`](super::SourceStateStore) reads.
pub enum StateChange {
    /// JSON that only the source's own kind reads.
    SetCursor(String),
    /// Retention never deletes the key.
    MarkSeen(Vec<u8>),
    PutDocument(NewDocument),
    DeleteDocument {
        path: Vec<u8>,
    },
    /// Adds the item, or counts another attempt if it is deferred already.
    DeferItem {
        fingerprint: String,
        id: String,
        json: String,
    },
    DeleteDeferredItem {
        fingerprint: String,
    },
    /// The files that one commit changed, as a JSON array.
    AddChangedPaths(String),
    ClearChangedPaths,
    /// Stores `samples`, then deletes the least recently updated series of `query` beyond `max_series_count`.
    PutSamples {
        query: String,
        samples: Vec<Sample>,
        max_series_count: u32,
    },
    DeleteSeries {
        query: String,
    },
}
