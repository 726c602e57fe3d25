//! The verdict on one of muse's own requests to a token endpoint.

use std::sync::Arc;

use http::{HeaderMap, Method};

use super::stages::{Allowed, Authorized};
use crate::connector::Connector;
use crate::credential::Injection;
use crate::credential::token_source::TokenRequest;
use crate::protocol::Head;
use crate::sentinel::context::RequestContext;
use crate::sentinel::denial::Denial;
use crate::sentinel::layers::check_connector_pin;
use crate::sentinel::reason::AllowReason;
use crate::sentinel::snapshot::PolicySnapshot;

/// `client_login` authenticates the OAuth client. As a POST the request is a write, so it is never sent twice.
pub fn authorize_token_exchange<'a>(
    snapshot: &'a Arc<PolicySnapshot>,
    connector: &'a Connector,
    request: &TokenRequest,
    headers: HeaderMap,
    client_login: Option<Injection>,
) -> Result<Authorized<'a>, Denial> {
    let origin = request.url.origin();
    check_connector_pin(snapshot, origin)?;
    if !snapshot.is_confidential(connector, origin) {
        let host = origin.authority();
        return Err(Denial::from_policy(format!("the secret would cross the network to {host} in the clear"))
            .help(format!("give {} https:// URLs, or set `allow_http = true` on it", connector.name)));
    }
    let context = RequestContext {
        connector: Some(connector),
        is_declared: connector.oauth.is_some() || connector.is_own_oauth_host(origin),
        operation: request.operation.to_owned(),
        ..RequestContext::new(snapshot, Head { method: Method::POST, url: request.url.clone(), headers })
    };
    Ok(Authorized {
        credential: client_login,
        ..Allowed::new(context, AllowReason::TokenExchange).into_authorized(snapshot)
    })
}
