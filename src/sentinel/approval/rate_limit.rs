//! A connector's `rate_limit`, which all of a project's processes share.

use std::sync::Arc;
use std::time::Duration;

use crate::connector::Connector;
use crate::error::Result;
use crate::sentinel::consent::Consent;
use crate::sentinel::denial::{Code, Denial};
use crate::sentinel::grants::query_consent;

/// `check` says how long the connector has to wait, and may count the request.
pub async fn enforce_rate_limit(
    consent: &Arc<Consent>,
    connector: &Connector,
    check: fn(&Consent, &Connector) -> Result<Option<Duration>>,
) -> Result<(), Denial> {
    let limited = connector.clone();
    let Some(wait) = query_consent(consent, move |consent| check(consent, &limited)).await? else { return Ok(()) };
    let limit = connector.rate_limit.map(|rate| rate.to_string()).unwrap_or_default();
    let mut denial = Denial::new(Code::RateLimited, format!("{} is over its rate limit of {limit}", connector.name));
    denial.detail.retry_after = Some(wait);
    Err(denial.help(format!("try again in {} s", wait.as_secs() + 1)))
}
