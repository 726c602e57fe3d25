//! The second stage: where a request goes. Its headers and query lose the caller's credentials here.

use std::sync::Arc;

use http::Method;
use http::header::AUTHORIZATION;

use super::agent_login::take_login_header;
use super::consent::UNLISTED_REASON;
use super::context::{Denied, RequestContext};
use super::credentials::{check_encryption, find_surrogate_owner, strip_headers_and_query};
use super::denial::Denial;
use super::layers::check_request_ceiling;
use super::normalize::Normalized;
use super::routing::{RouteMatch, RoutingError};
use super::snapshot::PolicySnapshot;
use super::tickets::TicketTable;
use crate::catalog::RouteCredential;
use crate::config::{AllowEntry, EgressRule};
use crate::connector::{Connector, Route};
use crate::protocol::{Class, Head, overrides_method};

pub struct Routed<'a> {
    context: RequestContext<'a>,
    target: Target<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Api(&'a Connector, &'a Route),
    /// A URL on another host that a connector's response named.
    Transfer,
    Download(&'a Connector),
    Egress(&'a EgressRule),
    /// A read that the user is asked about.
    Unlisted,
}

impl<'a> Routed<'a> {
    pub(super) fn into_parts(self) -> (RequestContext<'a>, Target<'a>) {
        (self.context, self.target)
    }
}

pub fn route_request<'a>(
    tickets: &TicketTable,
    snapshot: &'a Arc<PolicySnapshot>,
    request: Normalized,
) -> Result<Routed<'a>, Denied<'a>> {
    let (context, failure) = request.into_context(snapshot);
    match find_surrogate_owner(snapshot, &context.head) {
        Ok(owner) => route_for_owner(tickets, context, owner, failure),
        Err(denial) => Err(context.deny(denial)),
    }
}

/// `owner` is the connector whose surrogate the request presents.
pub(super) fn route_for_owner<'a>(
    tickets: &TicketTable,
    mut context: RequestContext<'a>,
    owner: Option<&'a Connector>,
    failure: Option<Denial>,
) -> Result<Routed<'a>, Denied<'a>> {
    (context.connector, context.has_surrogate) = (owner, owner.is_some());
    match failure.map_or_else(|| find_target(tickets, &mut context, owner), Err) {
        Ok(target) => Ok(Routed { context, target }),
        Err(denial) => Err(context.deny(denial)),
    }
}

fn find_target<'a>(
    tickets: &TicketTable,
    context: &mut RequestContext<'a>,
    owner: Option<&'a Connector>,
) -> Result<Target<'a>, Denial> {
    let snapshot = context.snapshot;
    let mut route_match = snapshot.routes.find_route(&context.head.method, &context.head.url, owner);
    if let Err(RoutingError::Ambiguous(route)) = route_match
        && let Some(aligned) = context.head.url.align_with_base(&route.base)
    {
        context.head.url = aligned;
        route_match = snapshot.routes.find_route(&context.head.method, &context.head.url, owner);
    }
    if !matches!(route_match, Ok(RouteMatch::Connector(..))) && route_transfer(tickets, context, owner)? {
        return Ok(Target::Transfer);
    }
    if owner.is_none() && !matches!(route_match, Ok(RouteMatch::Connector(..) | RouteMatch::Download(_))) {
        check_request_ceiling(snapshot, &context.head)?;
    }
    let target = match route_match.map_err(|error| deny_unrouted(&error, &context.head))? {
        RouteMatch::Connector(connector, route) => {
            (context.connector, context.route, context.is_declared) =
                (Some(connector), Some(route), connector.self_hosted);
            Target::Api(connector, route)
        }
        RouteMatch::Download(connector) => {
            context.connector = Some(connector);
            Target::Download(connector)
        }
        RouteMatch::Egress(rule) => {
            (context.class, context.is_declared) = (Class::Read, !rule.host.wildcard);
            Target::Egress(rule)
        }
        RouteMatch::Unlisted => Target::Unlisted,
    };
    let login_header = take_login_header(context)?;
    strip_headers_and_query(&mut context.head, context.connector, context.has_surrogate)?;
    context.head.headers.extend(login_header.map(|value| (AUTHORIZATION, value)));
    context.has_surrogate &= context.route.is_none_or(|route| route.api.credential == RouteCredential::Stored);
    if let Some((connector, route)) = context.get_api().filter(|_| context.has_surrogate) {
        check_encryption(snapshot, connector, route)?;
    }
    Ok(target)
}

/// Recognizes a URL that a service issued, and leaves the request only the Authorization header issued with it.
fn route_transfer<'a>(
    tickets: &TicketTable,
    context: &mut RequestContext<'a>,
    owner: Option<&Connector>,
) -> Result<bool, Denial> {
    let head = &mut context.head;
    let method = if head.method == Method::HEAD { &Method::GET } else { &head.method };
    let Some((connector, link)) = tickets.find_link(context.snapshot, method, &head.url) else { return Ok(false) };
    if overrides_method(&head.url, &head.headers) || owner.is_some_and(|owner| owner.service != connector.service) {
        return Ok(false);
    }
    let issued_value = link.authorization.filter(|value| head.headers.get(AUTHORIZATION) == Some(value));
    if issued_value.is_some() {
        head.headers.remove(AUTHORIZATION);
    }
    strip_headers_and_query(head, None, owner.is_some())?;
    head.headers.extend(issued_value.map(|value| (AUTHORIZATION, value)));
    (context.connector, context.is_declared) = (Some(connector), connector.self_hosted);
    context.class = if link.method == Method::GET { Class::Read } else { Class::Write };
    Ok(true)
}

fn deny_unrouted(error: &RoutingError, head: &Head) -> Denial {
    match error {
        RoutingError::Undeclared => {
            let entry = AllowEntry::from_request(head.method.as_str(), &head.url.origin().authority(), head.url.path());
            Denial::from_policy(UNLISTED_REASON).suggest_rule("egress", "read", &entry.text)
        }
        RoutingError::Elsewhere(owner) => {
            Denial::from_policy(format!("it presents the surrogate of {}, which is not good at this URL", owner.name))
        }
        RoutingError::Ambiguous(route) => {
            Denial::from_policy(format!("some servers would read its path as lying below {}", route.base))
                .help("write that part of the path exactly so")
        }
    }
}
