//! The records of consumers.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ConsumerOffset {
    pub consumer: String,
    /// The consumer has processed the observation with this id, and all before it.
    pub acknowledged: i64,
    pub pending: i64,
}

/// Who acknowledges an observation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    /// A command outside a session. If it is the first to advance a consumer, that consumer becomes reserved.
    User,
    Session,
}
