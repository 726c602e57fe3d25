//! The verdict on a request of `muse login` for OAuth metadata or a client registration.

use std::sync::Arc;

use http::Method;

use super::stages::{Allowed, Authorized};
use crate::connector::Connector;
use crate::protocol::Head;
use crate::sentinel::context::RequestContext;
use crate::sentinel::denial::Denial;
use crate::sentinel::reason::AllowReason;
use crate::sentinel::snapshot::PolicySnapshot;

/// The request has no credential. The server chose its URL, so only the connector's own host may be a private address.
pub fn authorize_discovery<'a>(
    snapshot: &'a Arc<PolicySnapshot>,
    connector: &'a Connector,
    head: Head,
) -> Result<Authorized<'a>, Denial> {
    let origin = head.url.origin();
    if !snapshot.is_confidential(connector, origin) {
        return Err(Denial::from_policy(format!("the login would use {origin}, which is not encrypted"))
            .help(format!("use a server with https:// URLs, or set `allow_http = true` on {}", connector.name)));
    }
    let is_registration = head.method == Method::POST && connector.find_route(&head.url).is_none();
    let context = RequestContext {
        connector: Some(connector),
        is_declared: connector.is_own_oauth_host(origin),
        operation: if is_registration { "oauth:register" } else { "oauth:discover" }.to_owned(),
        ..RequestContext::new(snapshot, head)
    };
    Ok(Allowed::new(context, AllowReason::TokenExchange).into_authorized(snapshot))
}
