//! The verdict on a connection whose bytes aren't inspected.

use std::sync::Arc;

use http::{HeaderMap, Method};

use super::stages::{Allowed, Authorized};
use crate::protocol::Head;
use crate::sentinel::context::{Denied, RequestContext};
use crate::sentinel::denial::Denial;
use crate::sentinel::layers::{check_host_ceiling, check_tunnel_ceiling};
use crate::sentinel::reason::AllowReason;
use crate::sentinel::revalidate::Authorization;
use crate::sentinel::snapshot::PolicySnapshot;
use crate::url::{Host, Origin};

/// Also returns what the open tunnel is revalidated with.
pub fn authorize_tunnel<'a>(
    snapshot: &'a Arc<PolicySnapshot>,
    host: &Host,
    port: u16,
) -> Result<(Authorized<'a>, Authorization), Denied<'a>> {
    let (target, url) = (format!("{host}:{port}"), Origin { tls: true, host: host.clone(), port }.into());
    let mut context = RequestContext::new(snapshot, Head { method: Method::CONNECT, url, headers: HeaderMap::new() });
    context.operation = format!("CONNECT {target}");
    let rule = snapshot.routes.find_tunnel(host, port);
    let check_ceiling = if rule.is_some() { check_tunnel_ceiling } else { check_host_ceiling };
    if let Err(denial) = check_ceiling(snapshot, host, port) {
        return Err(context.deny(denial));
    }
    let Some(rule) = rule else {
        let (key, entry) = if matches!(port, 443 | 80) { ("read", host.to_string()) } else { ("tunnel", target) };
        let denial = Denial::from_policy("no connector or egress rule covers it").suggest_rule("egress", key, &entry);
        return Err(context.deny(denial));
    };
    context.is_declared = !rule.wildcard;
    let authorization = Authorization::for_tunnel(&context);
    Ok((Allowed::new(context, AllowReason::Tunnel(rule)).into_authorized(snapshot), authorization))
}
