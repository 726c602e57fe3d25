//! The verdict on a credential-free read of an unlisted host. No name is resolved before it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::stages::Allowed;
use crate::config::Verdict;
use crate::error::Result;
use crate::sentinel::consent::{ConsentStatus, HostRequest, UNLISTED_REASON};
use crate::sentinel::context::{Denied, RequestContext};
use crate::sentinel::denial::{Code, Denial};
use crate::sentinel::grants::{Grants, query_consent};
use crate::sentinel::reason::AllowReason;
use crate::sentinel::routing::RouteMatch;
use crate::sentinel::session::Sentinel;
use crate::sentinel::snapshot::PolicySnapshot;

/// How long the requests to one host wait for a person who is there to answer. Package managers don't retry a 403.
const ATTENDED_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A read that needs a grant or an approval for its host.
pub struct PendingHost<'a>(pub(super) RequestContext<'a>);

/// `load_policy` returns the applied state as it is now, since `muse allow` answers by changing that.
pub async fn wait_for_host_consent<'a>(
    sentinel: &Sentinel,
    request: PendingHost<'a>,
    load_policy: impl Fn() -> Result<Arc<PolicySnapshot>> + Send,
) -> Result<Allowed<'a>, Denied<'a>> {
    let mut context = request.0;
    match obtain_host_consent(sentinel, &mut context, load_policy).await {
        Ok((reason, grants)) => Ok(Allowed {
            grants: [grants, None],
            has_waited: true,
            ..Allowed::new(context, AllowReason::Consent(reason))
        }),
        Err(denial) => Err(context.deny(denial)),
    }
}

async fn obtain_host_consent(
    sentinel: &Sentinel,
    context: &mut RequestContext<'_>,
    load_policy: impl Fn() -> Result<Arc<PolicySnapshot>> + Send,
) -> Result<(String, Option<Grants>), Denial> {
    let (consent, snapshot) = (&sentinel.consent, context.snapshot);
    let request = Arc::new(HostRequest::new(&context.head, snapshot.get_scrubber()));
    let (started_at, mut pending_id) = (Instant::now(), None::<String>);
    loop {
        let is_pending = match pending_id.clone() {
            Some(id) => query_consent(consent, move |consent| consent.is_pending(&id)).await?,
            None => false,
        };
        // After `is_pending`: an apply that lists the host writes the vault first, and then deletes the approval.
        let current = load_policy()?;
        match current.routes.find_route(&context.head.method, &context.head.url, None) {
            Ok(RouteMatch::Unlisted) => {}
            Ok(RouteMatch::Egress(rule)) => {
                context.is_declared = !rule.host.wildcard;
                return Ok((AllowReason::Egress(rule).format_text().into_owned(), None));
            }
            _ => {
                return Err(
                    Denial::from_policy("the rules for its host were changed while it waited").help("send it again")
                );
            }
        }
        let is_first_round = pending_id.is_none();
        let status = match pending_id.take().filter(|_| is_pending) {
            Some(id) => ConsentStatus::Pending(id),
            None => {
                let (request, is_silent) = (request.clone(), sentinel.is_interactive);
                let status =
                    query_consent(consent, move |consent| consent.request_host(&request, &current.applied, is_silent));
                let Some(status) = status.await? else { continue };
                status
            }
        };
        let id = match status {
            ConsentStatus::Approved(permission) => {
                sentinel.unlisted_hosts.record_approval(&request.authority);
                let grants = Grants::from_permission(consent, &permission);
                return Ok((permission.reason, Some(grants)));
            }
            ConsentStatus::Denied(id) => return Err(Denial::from_denied_approval(&id)),
            ConsentStatus::QueueFull => {
                return Err(Denial::from_full_queue().suggest_rule("egress", "read", &request.authority));
            }
            ConsentStatus::Pending(id) => id,
        };
        if sentinel.is_interactive || has_timed_out(sentinel, snapshot, &request, started_at) {
            let denial = Denial::new(Code::ApprovalNeeded, UNLISTED_REASON).with_approval(id);
            return Err(denial.suggest_rule("egress", "read", &request.authority));
        }
        if is_first_round {
            sentinel.recorder.record_unsent(
                context,
                Verdict::Ask,
                &format!("{UNLISTED_REASON} (approval {id}, held)"),
            )?;
        }
        pending_id = Some(id);
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// A question that was ignored once delays no later request, unless `[policy] wait` says so.
fn has_timed_out(sentinel: &Sentinel, snapshot: &PolicySnapshot, request: &HostRequest, started_at: Instant) -> bool {
    let asked_at = || sentinel.unlisted_hosts.record_question(&request.authority);
    let awaits_person =
        sentinel.consent.is_attended() && asked_at().is_some_and(|time| time.elapsed() < ATTENDED_TIMEOUT);
    !awaits_person && started_at.elapsed() >= snapshot.applied.config.policy.wait.0
}
