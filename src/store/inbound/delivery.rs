//! The records of webhook deliveries.

use super::observation::NewObservation;
use crate::config::Trust;

/// How far a signed time may be from the clock. Retention keeps a signature for at least this long.
pub const MAX_SKEW_SECONDS: u64 = 300;
/// The length of a digest prefix that is unique among deliveries.
pub const IDENTITY_BYTES: usize = 16;

pub struct NewDelivery {
    /// The name of a `webhook` integration.
    pub integration: String,
    pub trust: Trust,
    pub identity: DeliveryIdentity,
    pub observation: NewObservation,
}

/// Equal for every copy of a delivery, however its headers are encoded. It is stored, so it must never change.
pub struct DeliveryIdentity {
    pub signature: [u8; IDENTITY_BYTES],
    /// In Unix seconds.
    pub signed_at: Option<u64>,
    /// What a retry shares with the first attempt, if the sender signs each attempt separately.
    pub message: Option<[u8; IDENTITY_BYTES]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeliveryOutcome {
    /// With the id of the new observation.
    Stored(i64),
    DuplicateSignature,
    DuplicateMessage,
    /// Retention has deleted a signature that is at least as recent, so a replay can't be ruled out.
    Expired,
}
