//! The verdict on an HTTP request.

use std::sync::Arc;

use super::host::PendingHost;
use super::stages::{Allowed, Authorized, Pending};
use crate::config::Verdict;
use crate::connector::{Connector, Route};
use crate::credential::Injection;
use crate::protocol::{Body, Claim};
use crate::sentinel::approval::{enforce_rate_limit, obtain_consent};
use crate::sentinel::aws::create_signer;
use crate::sentinel::body::BodySource;
use crate::sentinel::classify::{Classification, Classified};
use crate::sentinel::consent::Consent;
use crate::sentinel::context::{Denied, RequestContext};
use crate::sentinel::credentials::{check_encryption, deny_unenrolled, is_enrolled};
use crate::sentinel::denial::Denial;
use crate::sentinel::layers::check_request_ceiling;
use crate::sentinel::reason::AllowReason;
use crate::sentinel::rules::Evaluation;
use crate::sentinel::session::Sentinel;
use crate::sentinel::snapshot::PolicySnapshot;
use crate::sentinel::tickets::TicketTable;

#[must_use]
pub enum Decision<'a> {
    Allow(Allowed<'a>),
    Ask(Pending<'a>),
    AskAboutHost(PendingHost<'a>),
    Deny(Denied<'a>),
}

/// Decides by the rules and the tickets. `body` is the prefix that `request` was classified with.
pub fn authorize_request<'a>(tickets: &TicketTable, request: Classified<'a>, body: Body) -> Decision<'a> {
    let (context, classification) = request.into_parts();
    let reason = match classification {
        Classification::Api(evaluation) => return authorize_api_request(tickets, context, evaluation, body),
        Classification::Uncredentialed(reason, Verdict::Allow) => reason,
        Classification::Uncredentialed(AllowReason::Unlisted, _) => {
            return Decision::AskAboutHost(PendingHost(context));
        }
        Classification::Uncredentialed(reason, _) => {
            return Decision::Deny(context.deny(Denial::from_policy(reason.format_text())));
        }
    };
    let find_issuer = |connector| tickets.find_issuer(connector, &Claim::Link(context.head.url.clone()));
    Decision::Allow(Allowed { parent: context.connector.and_then(find_issuer), ..Allowed::new(context, reason) })
}

fn authorize_api_request<'a>(
    tickets: &TicketTable,
    context: RequestContext<'a>,
    evaluation: Evaluation,
    body: Body,
) -> Decision<'a> {
    // An upload's later steps need no verdict of their own, unless a deny rule matches them.
    let may_continue_upload = evaluation.verdict == Verdict::Ask || evaluation.missing_allow.is_some();
    let has_changed_tool = evaluation.asked.iter().any(|operation| operation.changed_definition.is_some());
    let request = (may_continue_upload && !has_changed_tool).then(|| context.to_request()).flatten();
    let parent = request.and_then(|request| tickets.redeem_upload_step(context.snapshot, &request, body));
    if evaluation.verdict == Verdict::Deny && parent.is_none() {
        let denial = evaluation.to_denial(context.get_connector_name());
        return Decision::Deny(context.deny(denial));
    }
    let owner = context.connector.filter(|_| context.has_surrogate);
    let needs_credential = match owner.map_or(Ok(false), |owner| is_enrolled(context.snapshot, owner)) {
        Ok(needs_credential) => needs_credential,
        Err(denial) => return Decision::Deny(context.deny(denial)),
    };
    let reason = match evaluation.verdict {
        _ if parent.is_some() && context.connector.is_some_and(Connector::is_mcp) => AllowReason::CallContinuation,
        _ if parent.is_some() => AllowReason::UploadContinuation,
        Verdict::Allow => AllowReason::Rule(evaluation.reason),
        _ => return Decision::Ask(Pending { context, evaluation, needs_credential }),
    };
    Decision::Allow(Allowed {
        needs_credential,
        parent,
        has_waited: !body.bytes.is_empty(),
        ..Allowed::new(context, reason)
    })
}

/// Spends a grant or an approval, waiting for one as long as `[policy] wait` says.
pub async fn wait_for_consent<'a>(
    sentinel: &Sentinel,
    request: Pending<'a>,
    body: &mut impl BodySource,
) -> Result<Allowed<'a>, Denied<'a>> {
    let Pending { context, evaluation, needs_credential } = request;
    // Before an approval is spent on a request that the limit would stop.
    if let Some(connector) = context.connector.filter(|connector| connector.rate_limit.is_some())
        && let Err(denial) = enforce_rate_limit(&sentinel.consent, connector, Consent::check_rate_limit).await
    {
        return Err(context.deny(denial));
    }
    match obtain_consent(sentinel, &context, body, evaluation).await {
        Ok((reason, grants)) => Ok(Allowed {
            needs_credential,
            grants,
            has_waited: true,
            ..Allowed::new(context, AllowReason::Consent(reason))
        }),
        Err(denial) => Err(context.deny(denial)),
    }
}

/// Checks the request against the `current` state, and counts it against its rate limit.
pub async fn confirm_request<'a>(
    sentinel: &Sentinel,
    request: Allowed<'a>,
    current: &Arc<PolicySnapshot>,
) -> Result<Authorized<'a>, Denied<'a>> {
    match check_current_state(sentinel, &request, current).await {
        Ok(()) => Ok(request.into_authorized(current)),
        Err(denial) => Err(request.fail(denial)),
    }
}

async fn check_current_state(
    sentinel: &Sentinel,
    request: &Allowed<'_>,
    current: &Arc<PolicySnapshot>,
) -> Result<(), Denial> {
    // A ticket is valid only while the grants of the request that obtained it are.
    if let Some(parent) = request.parent.as_ref().filter(|parent| parent.list_grant_ids().next().is_some()) {
        let grant_ids = parent.list_grant_ids().cloned().collect();
        parent.check_grants(&Box::pin(sentinel.list_ended_grants(grant_ids)).await)?;
    }
    if request.context.connector.is_none() && !Arc::ptr_eq(request.context.snapshot, current) {
        check_request_ceiling(current, &request.context.head)?;
    }
    let Some((connector, route)) = request.context.get_api() else { return Ok(()) };
    check_unchanged(&request.context, connector, route, current)?;
    if connector.rate_limit.is_some() {
        Box::pin(enforce_rate_limit(&sentinel.consent, connector, Consent::consume_rate_limit)).await?;
    }
    Ok(())
}

/// Attaches the credential from `current`, the state after any token refresh. It is injected after the audit record.
pub fn release_credential<'a>(
    request: Authorized<'a>,
    current: &Arc<PolicySnapshot>,
) -> Result<Authorized<'a>, Denied<'a>> {
    let Some((connector, route)) = request.get_context().get_api().filter(|_| request.allowed.needs_credential) else {
        return Ok(request);
    };
    match encode_credential(request.get_context(), connector, route, current) {
        Ok(credential) => Ok(Authorized { credential: Some(credential), ..request.allowed.into_authorized(current) }),
        Err(denial) => Err(request.fail(denial)),
    }
}

fn encode_credential(
    context: &RequestContext,
    connector: &Connector,
    route: &Route,
    current: &Arc<PolicySnapshot>,
) -> Result<Injection, Denial> {
    check_unchanged(context, connector, route, current)?;
    check_encryption(current, connector, route)?;
    if current.is_withheld(connector, route) {
        return Err(Denial::from_withheld_route(connector, route));
    }
    if let Some(endpoint) = &route.aws {
        return create_signer(&context.head, connector, endpoint, current.get_credential(connector));
    }
    let token = current.get_token(connector).ok_or_else(|| deny_unenrolled(connector))?;
    Ok(connector.select_scheme(route, token.expose()).encode_credential(token)?)
}

fn check_unchanged(
    context: &RequestContext,
    connector: &Connector,
    route: &Route,
    current: &Arc<PolicySnapshot>,
) -> Result<(), Denial> {
    match Arc::ptr_eq(context.snapshot, current) || current.has_same_policy(connector, route) {
        true => Ok(()),
        false => Err(Denial::from_policy("its connector was changed while it waited").help("send it again")),
    }
}
