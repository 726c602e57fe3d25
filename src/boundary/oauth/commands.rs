//! The run_blocking calls with which commands refresh a token or log in.

use super::cache::get_refreshable;
use super::endpoint::{TokenEndpoint, TokenOutcome};
use crate::boundary::server::Running;
use crate::boundary::snapshot::Snapshot;
use crate::connector::Connector;
use crate::credential::token_source::{TokenRequest, TokenVersion};
use crate::error::Result;
use crate::sentinel::Denial;

/// Whether the connector of this name has a token that can be replaced.
pub fn is_refreshable(snapshot: &Snapshot, name: &str) -> bool {
    snapshot.routes.find_connector(name).is_some_and(|connector| get_refreshable(snapshot, connector).is_some())
}

/// Replaces the access token that the connector had in `snapshot`, unless that has been done since.
pub fn renew_token(running: &Running, snapshot: &Snapshot, connector: &Connector) -> Result<()> {
    let Some(stale) = snapshot.get_credential(connector).map(TokenVersion::from_credential) else { return Ok(()) };
    Ok(running
        .get_runtime()
        .block_on(async { running.get_boundary().pipeline.tokens.start_refresh(connector, stale).await })?)
}

/// Sends `request` under the state that the session last read, since a new credential will be bound to that.
pub fn post_token_request(
    running: &Running,
    connector: &Connector,
    request: &TokenRequest,
) -> Result<TokenOutcome, Denial> {
    let boundary = running.get_boundary();
    let endpoint =
        TokenEndpoint { recorder: &boundary.sentinel.recorder, snapshot: &boundary.get_cached_snapshot(), connector };
    running.get_runtime().block_on(endpoint.post_request(request))
}
