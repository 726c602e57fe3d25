//! The operations that a database provides for consent.

use std::collections::HashSet;
use std::time::Duration;

use super::approval::{Approval, ApprovalStatus, ApprovalUpdate, NewApproval, QueueLimits};
use super::grant::{ConnectorIdentity, Grant, GrantQuery, Revocation};
use super::tool::ToolServer;
use crate::config::Rate;
use crate::error::Result;

/// Grants, approvals and rate limits that any number of processes share.
///
/// - Each method blocks, and is one serializable transaction. A callback runs inside it, at most once, and must not
///   call the store. If the callback fails, nothing is written.
/// - The store owns the clock: callers pass durations, and never see an expired record.
/// - The store owns liveness: a session runs from `register_session` until `end_session` or the death of its process.
/// - A decision of the user, and the consumption of one, is durable when the method returns.
///
/// A consumed approval or one-time grant leaves an *in-flight grant* with the same id. It allows nothing and isn't
/// listed, but it can be revoked, which `list_ended_grants` reports so that the request is aborted.
pub trait ConsentStore: Send + Sync {
    /// Does nothing if `session` is registered already.
    fn register_session(&self, session: &str) -> Result<()>;

    /// Deletes the grants that are bound to `session`. The session stops running even if that fails.
    fn end_session(&self, session: &str) -> Result<()>;

    /// Returns `grant` with its timestamps set.
    fn insert_grant(
        &self,
        grant: Grant,
        connector: &ConnectorIdentity,
        ttl: Option<Duration>,
        before_commit: &dyn Fn(&Grant) -> Result<()>,
    ) -> Result<Grant>;

    /// Oldest first. The grants of sessions that aren't running are deleted.
    fn list_grants(&self) -> Result<Vec<Grant>>;

    /// Passes the grants that match `query` to `select`, oldest first, then consumes and returns those that it selects.
    ///
    /// A one-time grant becomes an in-flight grant, and an unbound session grant is bound to the session. If any is
    /// selected, the approvals of the same request are consumed too, so that they can't allow it a second time.
    fn consume_grants(&self, query: &GrantQuery, select: &dyn Fn(Vec<Grant>) -> Vec<Grant>) -> Result<Vec<Grant>>;

    fn delete_grants(&self, ids: &[String]) -> Result<()>;

    /// Those of `ids` that were deleted, were revoked or have expired.
    fn list_ended_grants(&self, ids: &[String]) -> Result<HashSet<String>>;

    /// Enqueues the request, unless an unconsumed approval has its fingerprint. An approved one is consumed.
    ///
    /// A pending one counts the repeat, restarts its TTL, and moves to this session if its own isn't running. A grouped
    /// request shares the pending or denied approval of its group, but consumes only an approval of its own.
    fn enqueue_approval(&self, approval: &NewApproval, limits: QueueLimits) -> Result<ApprovalStatus>;

    /// Like `enqueue_approval` for the request of approval `id`, without counting a repeat. If an identical request
    /// consumed the approval, a copy is enqueued. An `id` that doesn't exist is `Denied`.
    fn poll_approval(&self, id: &str, session: &str, limits: QueueLimits) -> Result<ApprovalStatus>;

    /// Oldest first.
    fn list_pending_approvals(&self) -> Result<Vec<Approval>>;

    fn is_pending(&self, id: &str) -> Result<bool>;

    /// The approval and the stored prefix of its request's body.
    fn find_approval(&self, id: &str) -> Result<Option<(Approval, Vec<u8>)>>;

    /// Writes the update that `decide` returns for approval `id`. Returns the approval as it was, and the new grants.
    fn approve_request(
        &self,
        id: &str,
        decide: &dyn Fn(&Approval) -> Result<ApprovalUpdate>,
    ) -> Result<Option<(Approval, Vec<Grant>)>>;

    /// Denies the request for `ttl`, unless its approval is consumed. Returns the approval as it was.
    ///
    /// If it was approved, the grants for its operations are deleted, since they would still allow the request.
    fn deny_request(&self, id: &str, ttl: Duration) -> Result<Option<Approval>>;

    fn delete_approval(&self, id: &str) -> Result<()>;

    /// Deletes the grants, then the approved approvals, whose id or connector is `target`; all of them for `None`.
    fn revoke_consent(&self, target: Option<&str>) -> Result<Vec<Revocation>>;

    /// Deletes the grants, approvals and tool definitions that aren't bound to one of `connectors`.
    fn retain_connectors(&self, connectors: &[ConnectorIdentity]) -> Result<()>;

    /// Stores each tool's name and digest, and marks a known tool as changed if its digest differs. Fails if
    /// the connector would have over `MAX_TOOLS_PER_CONNECTOR`.
    fn record_tool_definitions(&self, server: &ToolServer, tools: &[(String, String)]) -> Result<()>;

    /// The tool's digest, if it is marked as changed.
    fn find_changed_tool(&self, server: &ToolServer, name: &str) -> Result<Option<String>>;

    /// Removes the mark, if the tool's digest is still `digest`.
    fn accept_tool_definition(&self, server: &ToolServer, name: &str, digest: &str) -> Result<()>;

    /// The time until the sliding window of `key` has capacity, or `None` if it has now.
    fn check_rate_limit(&self, key: &str, rate: Rate) -> Result<Option<Duration>>;

    /// Like `check_rate_limit`, and counts one use if it returns `None`.
    fn consume_rate_limit(&self, key: &str, rate: Rate) -> Result<Option<Duration>>;
}
