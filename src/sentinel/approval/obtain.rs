//! Finds a grant for an asked request, or waits for its approval.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, sleep, timeout};

use super::request::OwnedApprovalRequest;
use crate::config::Verdict;
use crate::protocol::{self, Body, Operation};
use crate::sentinel::body::BodySource;
use crate::sentinel::consent::{
    ApprovalRequest, Consent, ConsentStatus, MAX_PREVIEW_BYTES, Permission, identify_tool_server,
};
use crate::sentinel::context::RequestContext;
use crate::sentinel::denial::Denial;
use crate::sentinel::grants::{Grants, query_consent};
use crate::sentinel::rules::Evaluation;
use crate::sentinel::session::Sentinel;

/// How often a pending request checks for its answer.
const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// How long an upload is read before a grant without conditions is tried, since its client may wait for a response.
const PREVIEW_TIMEOUT: Duration = Duration::from_millis(100);
/// A pending request of up to this size needs no reservation, so small requests never fail for memory.
const MAX_UNRESERVED_BYTES: usize = 16 * 1024;

/// Returns why an asked request may be sent, and the grants of the request and of its WebSocket.
pub async fn obtain_consent(
    sentinel: &Sentinel,
    context: &RequestContext<'_>,
    body: &mut impl BodySource,
    evaluation: Evaluation,
) -> Result<(String, [Option<Grants>; 2]), Denial> {
    let denial = evaluation.to_denial(context.get_connector_name());
    let Some(request) = context.to_request() else { return Err(denial) };
    let (connector, consent, mut asked) = (request.connector, &sentinel.consent, evaluation.asked);
    if let Some(reason) = sentinel.rules.apply_session_grants(connector, &mut asked) {
        return Ok((reason, [None, None]));
    }
    let changed_tool = asked.first().and_then(|first| first.name.clone().zip(first.changed_definition.clone()));
    let scrubber = context.snapshot.get_scrubber();
    if !context.is_websocket && !body.get_prefix().complete {
        // The preview identifies an approval that the grant supersedes.
        timeout(PREVIEW_TIMEOUT, read_body(sentinel, body, &asked, MAX_PREVIEW_BYTES)).await.unwrap_or(Ok(()))?;
        if !body.get_prefix().complete {
            let upload =
                OwnedApprovalRequest::new(scrubber, &request, body.get_prefix(), asked.clone(), &denial.reason)?;
            if let Some(permission) = Arc::new(upload).run_query(consent, Consent::consume_standing_grants).await? {
                let grants = Grants::from_permission(consent, &permission);
                return Ok((permission.reason, [Some(grants), None]));
            }
        }
    }
    // A grant may have conditions that none of the connector's rules has.
    read_body(sentinel, body, &asked, protocol::MAX_BODY).await?;
    protocol::add_fields(&request, body.get_prefix(), &mut asked);
    if let Some(reason) = sentinel.rules.apply_session_grants(connector, &mut asked) {
        return Ok((reason, [None, None]));
    }
    let approval = Arc::new(OwnedApprovalRequest::new(scrubber, &request, body.get_prefix(), asked, &denial.reason)?);
    let scrubbed_path = approval.get_path().to_owned();
    let permission = match approval.run_query(consent, |consent, ask| consent.consume_grants(ask)).await? {
        Some(permission) => permission,
        None => {
            let answer = wait_for_approval(sentinel, context, body, approval, denial).await;
            // git's denial is rendered from the start of the body.
            body.reload_prefix().await?;
            answer?
        }
    };
    let mut grants = [Some(Grants::from_permission(consent, &permission)), None];
    if let Some((name, digest)) = changed_tool {
        let server = identify_tool_server(connector);
        query_consent(consent, move |consent| consent.get_store()?.accept_tool_definition(&server, &name, &digest))
            .await?;
    }
    if context.is_websocket {
        let (snapshot, class) = (context.snapshot, context.class);
        grants[1] = Some(
            Grants::register_websocket(consent, snapshot, connector, class, &scrubbed_path, permission.standing)
                .await?,
        );
    }
    Ok((permission.reason, grants))
}

/// Reads until `body` ends or is longer than `limit`.
async fn read_body(
    sentinel: &Sentinel,
    body: &mut impl BodySource,
    asked: &[Operation],
    limit: usize,
) -> Result<(), Denial> {
    let Body { bytes, complete } = body.get_prefix();
    if complete || bytes.len() > limit {
        return Ok(());
    }
    // A push has an operation for each ref, and they stay in memory for as long as the client takes.
    let size = asked.iter().map(Operation::estimate_size).sum();
    let _reservation = try_reserve_memory(sentinel, size).ok_or_else(create_memory_denial)?;
    body.read_prefix(limit).await
}

/// `denial` is what the request gets if nobody answers in time.
async fn wait_for_approval(
    sentinel: &Sentinel,
    context: &RequestContext<'_>,
    body: &mut impl BodySource,
    mut approval: Arc<OwnedApprovalRequest>,
    denial: Denial,
) -> Result<Permission, Denial> {
    let mut reservation = None;
    if !approval.is_complete() {
        reservation = Some(reserve_for_wait(sentinel, body, &mut approval).ok_or_else(create_memory_denial)?);
    }
    let (digest, length) = body.compute_digest().await?;
    let mut policy = context.snapshot.applied.config.policy.clone();
    if sentinel.is_interactive {
        (policy.wait, policy.notify) = Default::default();
    }
    let mut wait = policy.wait.0;
    let mut answer = approval
        .run_query(&sentinel.consent, move |consent, ask| consent.request_approval(ask, &digest, length, &policy))
        .await?;
    if matches!(answer, ConsentStatus::Pending(_)) && !wait.is_zero() {
        reservation = reservation.or_else(|| reserve_for_wait(sentinel, body, &mut approval));
        // Its approval stays pending, and the client sends it again as it would without `wait`.
        if reservation.is_none() {
            wait = Duration::ZERO;
        }
    }
    if let ConsentStatus::Pending(id) = &answer
        && !wait.is_zero()
    {
        let reason = format!("{} (approval {id}, held)", denial.reason);
        sentinel.recorder.record_unsent(context, Verdict::Ask, &reason)?;
    }
    let asked_at = Instant::now();
    loop {
        match answer {
            ConsentStatus::Approved(permission) => return Ok(permission),
            ConsentStatus::Denied(id) => return Err(Denial::from_denied_approval(&id)),
            ConsentStatus::QueueFull => return Err(Denial::from_full_queue()),
            ConsentStatus::Pending(id) if asked_at.elapsed() >= wait => return Err(denial.with_approval(id)),
            ConsentStatus::Pending(id) => {
                sleep(POLL_INTERVAL).await;
                let poll_answer = move |consent: &Consent, ask: &ApprovalRequest| match consent.consume_grants(ask)? {
                    Some(permission) => Ok(ConsentStatus::Approved(permission)),
                    None => consent.poll_approval(&id),
                };
                answer = approval.run_query(&sentinel.consent, poll_answer).await?;
            }
        }
    }
}

/// Frees what a request doesn't need during a wait of unknown length, and reserves memory for the rest.
fn reserve_for_wait<'a>(
    sentinel: &'a Sentinel,
    body: &mut impl BodySource,
    approval: &mut Arc<OwnedApprovalRequest>,
) -> Option<SemaphorePermit<'a>> {
    body.unload_prefix();
    try_reserve_memory(sentinel, Arc::make_mut(approval).shrink_body())
}

fn try_reserve_memory(sentinel: &Sentinel, byte_count: usize) -> Option<SemaphorePermit<'_>> {
    let permit_count = if byte_count <= MAX_UNRESERVED_BYTES { 0 } else { byte_count.try_into().ok()? };
    sentinel.pending_memory.try_acquire_many(permit_count).ok()
}

fn create_memory_denial() -> Denial {
    Denial::from_internal_error("too many large requests are waiting for approval")
        .help("send it again once they have ended")
}
