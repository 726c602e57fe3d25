//! Consent as one session uses it: consuming grants and approvals, and counting requests against rate limits.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::attendance::{ApprovalNotice, Attendance, has_watcher};
use super::host::{EGRESS_DESTINATION, EGRESS_NAME, HostRequest, covers_host};
use super::lifetime::APPROVAL_TTL;
use super::notify::Notification;
use super::request::ApprovalRequest;
use super::{grants, identity, notify};
use crate::config::Policy;
use crate::connector::Connector;
use crate::error::Result;
use crate::protocol::Class;
use crate::secret::Scrubber;
use crate::store::consent::{ApprovalStatus, ConsentStore, Grant, GrantQuery, NewApproval, QueueLimits, Scope};
use crate::store::open_consent_store;
use crate::vault::{AppliedState, Project};

/// The limit per connector keeps a request loop on one connector from filling the queue.
const QUEUE_LIMITS: QueueLimits = QueueLimits { ttl: APPROVAL_TTL, max_pending: 200, max_pending_per_connector: 50 };

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ConsentStatus {
    /// The approval is consumed.
    Approved(Permission),
    /// With the approval's id.
    Pending(String),
    /// With the approval's id.
    Denied(String),
    QueueFull,
}

impl From<ApprovalStatus> for ConsentStatus {
    fn from(status: ApprovalStatus) -> Self {
        match status {
            ApprovalStatus::Consumed(id) => {
                Self::Approved(Permission { reason: format!("approval {id}"), standing: Vec::new(), spent: vec![id] })
            }
            ApprovalStatus::Enqueued(id) | ApprovalStatus::Pending(id) => Self::Pending(id),
            ApprovalStatus::Denied(id) => Self::Denied(id),
            ApprovalStatus::QueueFull => Self::QueueFull,
        }
    }
}

/// Why a request that needs consent is allowed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Permission {
    /// For the audit log.
    pub reason: String,
    /// The ids of the reusable grants that it used.
    pub standing: Vec<String>,
    /// The ids of the one-time grants, or of the approval, that it consumed. They can be revoked until they are deleted.
    pub spent: Vec<String>,
}

impl Permission {
    fn from_grants(grants: &[Grant]) -> Option<Self> {
        let ids: Vec<_> = grants.iter().map(|grant| grant.id.as_str()).collect();
        let list_ids = |is_one_time: bool| {
            let matching = grants.iter().filter(|grant| (grant.scope == Scope::Once) == is_one_time);
            matching.map(|grant| grant.id.clone()).collect()
        };
        (!ids.is_empty()).then(|| Self {
            reason: format!("grant {}", ids.join(", ")),
            standing: list_ids(false),
            spent: list_ids(true),
        })
    }
}

/// Every method blocks. The first that needs the store registers the session in it.
pub struct Consent {
    project: Project,
    session: String,
    store: Box<dyn ConsentStore>,
    is_registered: AtomicBool,
    attendance: Option<Attendance>,
}

impl Consent {
    pub fn new(project: &Project, session: &str, attendance: Option<Attendance>) -> Consent {
        let store = open_consent_store(&project.state_dir);
        Consent {
            project: project.clone(),
            session: session.to_owned(),
            store,
            is_registered: AtomicBool::new(false),
            attendance,
        }
    }

    /// Allows the request if grants cover every operation. A one-time grant is consumed.
    pub fn consume_grants(&self, request: &ApprovalRequest) -> Result<Option<Permission>> {
        self.consume_eligible_grants(request, |_| true)
    }

    /// Like [`Self::consume_grants`], without the one-time grants.
    pub fn consume_standing_grants(&self, request: &ApprovalRequest) -> Result<Option<Permission>> {
        self.consume_eligible_grants(request, |grant| grant.scope != Scope::Once)
    }

    fn consume_eligible_grants(
        &self,
        request: &ApprovalRequest,
        is_eligible: fn(&Grant) -> bool,
    ) -> Result<Option<Permission>> {
        let connector = request.request.connector;
        let query = GrantQuery {
            connector: &connector.name,
            destination: &identity::hash_destination(connector),
            session: &self.session,
            compute_prefix_fingerprint: &|| request.compute_prefix_fingerprint(),
        };
        let select = |mut candidates: Vec<Grant>| {
            candidates.retain(is_eligible);
            grants::select_grants(candidates, request.operations, grants::covers_operation)
        };
        Ok(Permission::from_grants(&self.get_store()?.consume_grants(&query, &select)?))
    }

    /// Consumes an approval of this exact request, or enqueues it and notifies the user. `digest` and `length` are of
    /// the whole body.
    pub fn request_approval(
        &self,
        request: &ApprovalRequest,
        digest: &str,
        length: u64,
        policy: &Policy,
    ) -> Result<ConsentStatus> {
        let connector = request.request.connector;
        let applied = self.project.load_state()?;
        let summary = request.build_summary(digest, length, &Scrubber::new(applied.list_secrets()));
        let approval = NewApproval {
            fingerprint: &request.compute_fingerprint(digest, length),
            prefix_fingerprint: &request.compute_prefix_fingerprint(),
            connector: &connector.name,
            destination: &identity::hash_destination(connector),
            session: &self.session,
            request: &summary,
            body: request.get_preview(),
            is_grouped: false,
        };
        self.enqueue_approval(&approval, &applied, &policy.notify)
    }

    /// Uses a grant for the host or an approval of this exact request, or else joins the host's entry in the queue.
    ///
    /// `None` if `applied` is no longer the current state, which may list the host.
    pub fn request_host(
        &self,
        request: &HostRequest,
        applied: &AppliedState,
        is_silent: bool,
    ) -> Result<Option<ConsentStatus>> {
        let (connector, destination, session) = (EGRESS_NAME, EGRESS_DESTINATION, &*self.session);
        let query = GrantQuery {
            connector,
            destination,
            session,
            compute_prefix_fingerprint: &|| request.host_fingerprint.clone(),
        };
        let select = |candidates| grants::select_grants(candidates, &[request], covers_host);
        let store = self.get_store()?;
        let use_grant = || {
            store.consume_grants(&query, &select).map(|it| Permission::from_grants(&it).map(ConsentStatus::Approved))
        };
        let is_outdated = || self.project.read_stamp().map(|stamp| applied.stamp != Some(stamp));
        let granted = use_grant()?;
        if granted.is_some() || is_outdated()? {
            return Ok(granted);
        }
        let approval = NewApproval {
            fingerprint: &request.fingerprint,
            prefix_fingerprint: &request.host_fingerprint,
            connector,
            destination,
            session,
            request: &request.summary,
            body: b"",
            is_grouped: true,
        };
        // An answer that arrived since the checks above must not be followed by the same question.
        match self.enqueue_approval(&approval, applied, if is_silent { &[] } else { &applied.config.policy.notify })? {
            ConsentStatus::Pending(id) if is_outdated()? => store.delete_approval(&id).map(|()| None),
            status @ ConsentStatus::Pending(_) => Ok(use_grant()?.or(Some(status))),
            status => Ok(Some(status)),
        }
    }

    /// `notifier` is `[policy] notify`.
    fn enqueue_approval(
        &self,
        approval: &NewApproval,
        applied: &AppliedState,
        notifier: &[String],
    ) -> Result<ConsentStatus> {
        let store = self.get_store()?;
        let status = store.enqueue_approval(approval, QUEUE_LIMITS)?;
        let ApprovalStatus::Enqueued(id) = &status else { return Ok(status.into()) };
        let notification = Notification { id, connector: approval.connector, request: approval.request };
        let notifier = match self.attendance.as_ref().filter(|_| notifier.is_empty()) {
            Some(_) => notify::find_desktop_notifier(&self.project, applied),
            None => notifier.to_vec(),
        };
        if !notifier.is_empty() && store.consume_rate_limit(notify::RATE_LIMIT_KEY, notify::RATE_LIMIT)?.is_none() {
            notify::spawn_notifier(&self.project, applied, &notifier, &notification);
        }
        if let Some(attendance) = &self.attendance {
            (attendance.announce_approval)(ApprovalNotice {
                message: notification.format_message(),
                has_watcher: has_watcher(&self.project.state_dir),
            });
        }
        Ok(status.into())
    }

    /// Whether a person would see a new approval at once.
    pub fn is_attended(&self) -> bool {
        self.attendance.as_ref().is_some_and(|it| it.has_terminal || has_watcher(&self.project.state_dir))
    }

    pub fn is_pending(&self, id: &str) -> Result<bool> {
        self.get_store()?.is_pending(id)
    }

    /// For a pending request. If an identical one consumed the approval, this one is enqueued under the returned id.
    pub fn poll_approval(&self, id: &str) -> Result<ConsentStatus> {
        self.get_store()?.poll_approval(id, &self.session, QUEUE_LIMITS).map(ConsentStatus::from)
    }

    /// Stores an open WebSocket as a grant, so that the user can revoke it. Returns the grant's id.
    pub fn register_socket(
        &self,
        connector: &Connector,
        applied: &AppliedState,
        class: Class,
        path: &str,
    ) -> Result<String> {
        let grant = grants::build_socket_grant(&connector.name, class.as_str(), &self.session, path);
        let identity = identity::identify_connector(connector, applied);
        Ok(self.get_store()?.insert_grant(grant, &identity, None, &|_| Ok(()))?.id)
    }

    /// Deletes the grants that existed only for a request or a WebSocket that has ended.
    pub fn delete_grants(&self, ids: &[String]) -> Result<()> {
        self.get_store()?.delete_grants(ids)
    }

    /// Those of `ids` that were revoked or have expired.
    pub fn list_ended_grants(&self, ids: &[String]) -> Result<HashSet<String>> {
        self.get_store()?.list_ended_grants(ids)
    }

    /// Counts a request against the connector's rate limit, or returns the time until the limit has capacity.
    pub fn consume_rate_limit(&self, connector: &Connector) -> Result<Option<Duration>> {
        let Some(rate) = connector.rate_limit else { return Ok(None) };
        self.get_store()?.consume_rate_limit(&connector.name, rate)
    }

    /// Checks the connector's rate limit without counting, for a request that may still be denied.
    pub fn check_rate_limit(&self, connector: &Connector) -> Result<Option<Duration>> {
        let Some(rate) = connector.rate_limit else { return Ok(None) };
        self.get_store()?.check_rate_limit(&connector.name, rate)
    }

    pub fn end_session(&self) {
        if self.is_registered.swap(false, Ordering::AcqRel) {
            // If this fails, the grants can't match another session, and the next listing deletes them.
            let _ = self.store.end_session(&self.session);
        }
    }

    pub(in crate::sentinel) fn get_store(&self) -> Result<&dyn ConsentStore> {
        if !self.is_registered.load(Ordering::Acquire) {
            self.store.register_session(&self.session)?;
            self.is_registered.store(true, Ordering::Release);
        }
        Ok(&*self.store)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn permission_separates_reusable_from_consumed_grants() {
        let grants = [("a", Scope::Once), ("b", Scope::Session)]
            .map(|(id, scope)| Grant { id: id.into(), ..Grant::new("slack", "write", scope) });
        let expected = Permission { reason: "grant a, b".into(), standing: vec!["b".into()], spent: vec!["a".into()] };
        assert_eq!(Permission::from_grants(&grants), Some(expected));
        assert_eq!(Permission::from_grants(&[]), None);
    }
}
