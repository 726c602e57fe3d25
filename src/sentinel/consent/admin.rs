//! Consent as the user manages it: listing, approving, denying, granting and revoking.
//!
//! A change that allows more is audited before it is committed, so it can't happen unrecorded. A change that allows
//! less is committed first, so an unwritable audit log can't prevent it.

use std::collections::BTreeMap;
use std::fs::File;
use std::time::Duration;

use super::attendance;
use super::grants::build_operation_grants;
use super::host::{EGRESS_NAME, identify_egress, is_host_approval, is_listed};
use super::identity::identify_connector;
use super::lifetime::Lifetime;
use crate::audit;
use crate::config::Verdict;
use crate::error::{Error, Result};
use crate::pattern::Pattern;
use crate::protocol::Class;
use crate::secret::Scrubber;
use crate::store::consent::{Approval, ApprovalState, ApprovalUpdate, ConsentStore, Grant, RequestSummary};
use crate::store::open_consent_store;
use crate::text::clip;
use crate::vault::{AppliedState, Project};

/// How long repeats of a denied request are denied without being enqueued.
const DENIAL_TTL: Duration = Duration::from_secs(600);

pub struct ConsentAdmin {
    pub project: Project,
    store: Box<dyn ConsentStore>,
}

pub struct CreatedGrant {
    pub grant: Grant,
    /// The connector's default verdict for the grant's class is `deny`, which a grant doesn't override.
    pub is_class_denied: bool,
}

/// Deletes the grants and approvals of connectors that were removed or have a new identity, and the pending
/// approvals of hosts that are now listed. Runs after each apply.
pub fn reconcile_consent(project: &Project, applied: &AppliedState) -> Result<()> {
    let connectors = applied.resolve_connectors()?;
    let identities = connectors.iter().map(|connector| identify_connector(connector, applied));
    let store = open_consent_store(&project.state_dir);
    store.retain_connectors(&identities.chain([identify_egress(applied)]).collect::<Vec<_>>())?;
    let mut pending = store.list_pending_approvals()?.into_iter();
    pending
        .try_for_each(|it| if is_listed(&applied.config.egress, &it) { store.delete_approval(&it.id) } else { Ok(()) })
}

impl ConsentAdmin {
    pub fn new(project: &Project) -> Self {
        Self { project: project.clone(), store: open_consent_store(&project.state_dir) }
    }

    /// While the result is open, requests to unlisted hosts wait for an answer.
    pub fn register_watcher(&self) -> Result<File> {
        attendance::register_watcher(&self.project.state_dir)
    }

    /// Oldest first.
    pub fn list_pending_approvals(&self) -> Result<Vec<Approval>> {
        self.store.list_pending_approvals()
    }

    pub fn is_pending(&self, id: &str) -> Result<bool> {
        self.store.is_pending(id)
    }

    /// The approval and the stored prefix of its request's body.
    pub fn get_approval(&self, id: &str) -> Result<(Approval, Vec<u8>)> {
        look_up_approval(id, |id| self.store.find_approval(id))
    }

    /// Allows the request once. A `lifetime` with a wider scope also creates grants for its operations.
    pub fn approve_request(&self, id: &str, lifetime: Lifetime) -> Result<(Approval, Vec<Grant>)> {
        let applied = self.project.load_state()?;
        let decide = |approval: &Approval| {
            ensure_unconsumed(approval)?;
            let id = &approval.id;
            let connector = match is_host_approval(approval) {
                true => identify_egress(&applied),
                false => identify_connector(&applied.resolve_connector(&approval.connector)?, &applied),
            };
            if connector.destination != approval.destination {
                return Err(Error::failed(format!("{} leads elsewhere than when {id} was asked", connector.name))
                    .help("let the agent make the request again"));
            }
            let grants = build_operation_grants(approval, lifetime.scope)?;
            let grant_details: String =
                grants.iter().map(|grant| format!("; grant {}: {}", grant.id, grant.describe_coverage())).collect();
            let detail = format!("{id} {lifetime}: {}{grant_details}", format_without_query(&approval.request));
            audit::record_command_event(&self.project, &applied, "approve", &connector.name, &detail)?;
            Ok(ApprovalUpdate { connector, ttl: lifetime.get_approval_ttl(), grants, grant_ttl: lifetime.ttl })
        };
        look_up_approval(id, |id| self.store.approve_request(id, &decide))
    }

    pub fn deny_request(&self, id: &str) -> Result<Approval> {
        let approval = look_up_approval(id, |id| self.store.deny_request(id, DENIAL_TTL))?;
        ensure_unconsumed(&approval)?;
        let detail = format!("{}: {}", approval.id, format_without_query(&approval.request));
        self.record_after_commit("deny", &approval.connector, &detail)?;
        Ok(approval)
    }

    pub fn create_grant(
        &self,
        applied: &AppliedState,
        connector_name: &str,
        class: Class,
        only: Option<Pattern>,
        lifetime: Lifetime,
    ) -> Result<CreatedGrant> {
        let connector = applied.resolve_connector(connector_name)?;
        if let Some(pattern) = &only {
            connector.validate_grant(pattern, Some(class))?;
            if Scrubber::new(applied.list_secrets()).finds(pattern.as_str().as_bytes()) {
                return Err(Error::usage("that pattern holds a stored credential").help("leave it out of --only"));
            }
        }
        let record_grant = |grant: &Grant| {
            let detail = format!("{} {lifetime}: {}", grant.id, grant.describe_coverage());
            audit::record_command_event(&self.project, applied, "grant", &connector.name, &detail)
        };
        let grant = Grant { only, ..Grant::new(&connector.name, class.as_str(), lifetime.scope) };
        let grant =
            self.store.insert_grant(grant, &identify_connector(&connector, applied), lifetime.ttl, &record_grant)?;
        let default_verdict = match class {
            Class::Read => connector.policy.read,
            Class::Write => connector.policy.write,
        };
        Ok(CreatedGrant { grant, is_class_denied: default_verdict == Verdict::Deny })
    }

    pub fn list_grants(&self) -> Result<Vec<Grant>> {
        self.store.list_grants()
    }

    /// Deletes the grants and unconsumed approvals whose id or connector is `target`, or all. Returns their ids.
    pub fn revoke_consent(&self, target: Option<&str>) -> Result<Vec<String>> {
        let revocations = self.store.revoke_consent(target)?;
        // A mistyped `target` must not look like a successful revocation.
        if let Some(name) = target.filter(|name| revocations.is_empty() && *name != EGRESS_NAME) {
            self.project.load_state()?.resolve_connector(name)?;
        }
        let mut ids_by_connector = BTreeMap::<_, Vec<_>>::new();
        for revocation in &revocations {
            ids_by_connector.entry(&revocation.connector).or_default().push(revocation.id.as_str());
        }
        for (connector, ids) in ids_by_connector {
            self.record_after_commit("revoke", connector, &ids.join(", "))?;
        }
        Ok(revocations.into_iter().map(|revocation| revocation.id).collect())
    }

    fn record_after_commit(&self, kind: &str, connector: &str, detail: &str) -> Result<()> {
        let result = self
            .project
            .load_state()
            .and_then(|applied| audit::record_command_event(&self.project, &applied, kind, connector, detail));
        result.map_err(|error| Error { message: format!("done, but not recorded: {error}"), ..error })
    }
}

/// Calls `find` with the normalized form of `typed_id`, and turns `None` into an error.
fn look_up_approval<T>(typed_id: &str, find: impl FnOnce(&str) -> Result<Option<T>>) -> Result<T> {
    find(&typed_id.trim().to_lowercase())?.ok_or_else(|| {
        Error::failed(format!("there is no approval {}; it may have expired", clip(typed_id, 40)))
            .help("`muse approvals` lists the requests that are waiting")
    })
}

fn ensure_unconsumed(approval: &Approval) -> Result<()> {
    if approval.state == ApprovalState::Consumed {
        return Err(Error::failed(format!("request {} has been let through already", approval.id))
            .help("`muse audit` shows how it went"));
    }
    Ok(())
}

/// The audit log contains neither queries nor bodies, and `request.summary` may quote both.
fn format_without_query(request: &RequestSummary) -> String {
    format!("{} {}", request.method, request.url.split('?').next().unwrap_or_default())
}
