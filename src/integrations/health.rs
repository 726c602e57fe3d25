//! How each integration is doing, and whether it is due.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::{Config, Integration};
use crate::error::Result;
use crate::secret::sha256_hex;
use crate::store::inbound::{IntegrationState, IntegrationStore};

const INTERVALS_UNTIL_STALE: u32 = 3;
/// How early a run may be. Cron starts a moment late one minute and on time the next, and must not skip that one.
const JITTER: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    New,
    Ok,
    /// The last run succeeded, and left something out.
    Gap,
    Error,
    Stale,
    Disabled,
}

impl Health {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Ok => "ok",
            Self::Gap => "gap",
            Self::Error => "error",
            Self::Stale => "stale",
            Self::Disabled => "disabled",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Status {
    pub name: String,
    pub kind: String,
    pub health: Health,
    pub last_run: Option<Timestamp>,
    pub last_success: Option<Timestamp>,
    /// Why the last run failed, or else what it left out.
    pub last_error: Option<String>,
    /// How many items it has taken in, reported or not.
    pub items: i64,
    /// How many observations it has made, whether or not they are still kept.
    pub observations: i64,
}

/// Every applied integration, by name.
pub fn list_statuses(store: &dyn IntegrationStore, config: &Config) -> Result<Vec<Status>> {
    let now = store.get_current_time()?;
    let get_status = |(name, integration): (&String, &Integration)| {
        let state = store.get_integration_state(name, integration.get_kind_name())?;
        Ok(Status {
            name: name.clone(),
            kind: integration.get_kind_name().into(),
            health: compute_health(&state, integration, now),
            last_run: state.last_run,
            last_success: state.last_success,
            last_error: state.last_error.or(state.last_gap),
            items: state.item_count,
            observations: state.observation_count,
        })
    };
    config.integrations.iter().map(get_status).collect()
}

pub(super) fn is_due(store: &dyn IntegrationStore, name: &str, integration: &Integration) -> Result<bool> {
    let Some(polling) = integration.get_polling().filter(|polling| polling.enabled) else { return Ok(false) };
    let (state, now) = (store.get_integration_state(name, integration.get_kind_name())?, store.get_current_time()?);
    // A last run in the future means that the clock was set back, and it might be years before it gets there again.
    let since_last_run = state.last_run.and_then(|time| compute_elapsed(time, now));
    let is_paused = state.resume_at.is_some_and(|time| now < time);
    Ok(since_last_run.is_none_or(|elapsed| elapsed + JITTER >= polling.interval.0 && !is_paused)
        || state.settings_digest != Some(digest_settings(integration)))
}

pub(super) fn digest_settings(integration: &Integration) -> String {
    sha256_hex(&serde_json::to_vec(integration).unwrap_or_default())
}

/// Returns `None` if `start` is after `now`.
fn compute_elapsed(start: Timestamp, now: Timestamp) -> Option<Duration> {
    now.duration_since(start).try_into().ok()
}

fn compute_health(state: &IntegrationState, integration: &Integration, now: Timestamp) -> Health {
    let since_success = state.last_success.and_then(|time| compute_elapsed(time, now));
    let max_age = integration.get_polling().map(|polling| polling.interval.0.saturating_mul(INTERVALS_UNTIL_STALE));
    match state {
        _ if !integration.is_enabled() => Health::Disabled,
        IntegrationState { last_run: None, .. } => Health::New,
        _ if since_success.zip(max_age).is_some_and(|(age, max_age)| age > max_age) => Health::Stale,
        IntegrationState { last_error: Some(_), .. } => Health::Error,
        IntegrationState { last_gap: Some(_), .. } => Health::Gap,
        _ => Health::Ok,
    }
}
