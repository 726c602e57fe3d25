//! Webhook deliveries, and the keys in `seen` that detect their replays.

use rusqlite::{Transaction, params};

use super::integrations::register_integration;
use super::observation_rows::insert_observations;
use super::source_state::insert_seen_key;
use crate::error::Result;
use crate::store::inbound::{
    DeliveryIdentity, DeliveryOutcome, IDENTITY_BYTES, IntegrationId, MAX_SKEW_SECONDS, NewDelivery, get_time_ms,
};

/// The newest signatures never expire, so that a temporarily wrong clock can't get new deliveries rejected.
const MIN_RETAINED_SIGNATURES: i64 = 1000;

pub fn insert_delivery(transaction: &Transaction, delivery: NewDelivery) -> Result<DeliveryOutcome> {
    let integration = register_integration(transaction, &delivery.integration, "webhook")?;
    if let Some(rejection) = record_identity(transaction, integration, &delivery.identity)? {
        return Ok(rejection);
    }
    let update = "UPDATE integrations SET last_run = ?1, last_success = ?1, items = items + 1 WHERE id = ?2";
    transaction.prepare_cached(update)?.execute([get_time_ms(), integration.0])?;
    let ids = insert_observations(transaction, integration, delivery.trust, [delivery.observation])?;
    Ok(DeliveryOutcome::Stored(ids[0]))
}

/// Returns the reason to reject the delivery, if there is one.
fn record_identity(
    transaction: &Transaction,
    integration: IntegrationId,
    identity: &DeliveryIdentity,
) -> Result<Option<DeliveryOutcome>> {
    let mut signature = Vec::new();
    if let Some(seconds) = identity.signed_at {
        // A clock that is set back would make a deleted signature valid again.
        let select = "SELECT 1 FROM integrations WHERE id = ? AND forgotten_until >= ?";
        if transaction.prepare_cached(select)?.exists([integration.0, seconds as i64])? {
            return Ok(Some(DeliveryOutcome::Expired));
        }
        // With the time first, new rows go to the end of the index and old ones leave from its start.
        signature.extend(seconds.to_be_bytes());
    }
    signature.extend(identity.signature);
    Ok(match &identity.message {
        _ if !insert_seen_key(transaction, integration, &signature)? => Some(DeliveryOutcome::DuplicateSignature),
        Some(message) if !insert_seen_key(transaction, integration, message)? => {
            Some(DeliveryOutcome::DuplicateMessage)
        }
        _ => None,
    })
}

/// Deletes the signatures whose signed time is before `cutoff_ms`. A key without a time never expires.
pub fn delete_expired_signatures(transaction: &Transaction, cutoff_ms: i64, now_ms: i64) -> Result<()> {
    // A time starts with zeros, so the first bound skips the keys that have none.
    const EXPIRED: &str = "FROM seen WHERE integration = ?1 AND length(key) = ?3 AND key < min(?2, (
        SELECT key FROM seen WHERE integration = ?1 AND key < x'000001' AND length(key) = ?3
        ORDER BY key DESC LIMIT 1 OFFSET ?4 - 1))";
    // Deleting a time within the allowed skew would get a new delivery rejected.
    let cutoff = (cutoff_ms / 1000).min(now_ms / 1000 - MAX_SKEW_SECONDS as i64).max(0).to_be_bytes();
    let mut webhooks = transaction.prepare("SELECT id FROM integrations WHERE kind = 'webhook'")?;
    for id in webhooks.query_map([], |row| row.get::<_, i64>(0))?.collect::<Result<Vec<_>, _>>()? {
        let parameters = params![id, cutoff, (cutoff.len() + IDENTITY_BYTES) as i64, MIN_RETAINED_SIGNATURES];
        let newest: Option<Vec<u8>> =
            transaction.query_row(&format!("SELECT max(key) {EXPIRED}"), parameters, |row| row.get(0))?;
        if let Some(time) = newest.as_deref().and_then(<[u8]>::first_chunk) {
            let update = "UPDATE integrations SET forgotten_until = ? WHERE id = ?";
            transaction.execute(update, [i64::from_be_bytes(*time), id])?;
            transaction.execute(&format!("DELETE {EXPIRED}"), parameters)?;
        }
    }
    Ok(())
}
