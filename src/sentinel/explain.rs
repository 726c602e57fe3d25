//! The verdict that a request would get, without sending, recording, spending or asking.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::body::BodySource;
use super::classify::{Classification, classify_request};
use super::context::Denied;
use super::mcp_tools::check_tool_definition;
use super::normalize::Normalized;
use super::route::route_for_owner;
use super::routing::RouteMatch;
use super::session::Sentinel;
use super::snapshot::PolicySnapshot;
use crate::config::Verdict;
use crate::connector::Connector;
use crate::protocol::Head;

#[derive(Serialize, Deserialize)]
pub struct Explanation {
    pub connector: String,
    pub class: String,
    pub operation: String,
    pub verdict: Verdict,
    pub reason: String,
}

/// `owner` is the connector whose surrogate the request would present. The default is the one that covers its URL.
pub async fn explain_request<'a>(
    sentinel: &Sentinel,
    snapshot: &'a Arc<PolicySnapshot>,
    owner: Option<&'a Connector>,
    head: Head,
    body: &mut impl BodySource,
) -> Explanation {
    let owner = owner.or_else(|| match snapshot.routes.find_route(&head.method, &head.url, None) {
        Ok(RouteMatch::Connector(connector, _)) => Some(connector),
        Ok(_) => None,
        // A route with host patterns is found only with its surrogate.
        Err(_) => snapshot.routes.connectors.iter().find(|connector| {
            !connector.private && connector.find_route(&head.url).is_some_and(|(route, _)| route.has_host_patterns())
        }),
    });
    let (context, failure) = Normalized::from_head(head).into_context(snapshot);
    let classified = match route_for_owner(&sentinel.tickets, context, owner, failure) {
        Ok(routed) => classify_request(&sentinel.rules, routed, body).await,
        Err(denied) => Err(denied),
    };
    let classified = match classified {
        Ok(classified) => check_tool_definition(sentinel, classified, body.get_prefix()).await,
        denied => denied,
    };
    let (context, verdict, reason) = match classified.map(|classified| classified.into_parts()) {
        Err(Denied { context, denial }) => (*context, Verdict::Deny, denial.reason),
        Ok((context, Classification::Uncredentialed(reason, verdict))) => {
            (context, verdict, reason.format_text().into_owned())
        }
        Ok((context, Classification::Api(mut evaluation))) => {
            let connector = context.connector.filter(|_| evaluation.verdict == Verdict::Ask);
            match connector.and_then(|connector| sentinel.rules.apply_session_grants(connector, &mut evaluation.asked))
            {
                Some(reason) => (context, Verdict::Allow, reason),
                None => (context, evaluation.verdict, evaluation.reason.into_owned()),
            }
        }
    };
    let scrubber = snapshot.get_scrubber();
    Explanation {
        connector: context.get_connector_name().to_owned(),
        class: context.class.as_str().to_owned(),
        operation: scrubber.scrub_text(context.operation),
        verdict,
        reason: scrubber.scrub_text(reason),
    }
}
