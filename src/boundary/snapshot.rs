//! The applied state that requests are decided under, reloaded when the vault changes.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::upstream::Upstream;
use crate::audit::Log;
use crate::config::UnknownHosts;
use crate::connector::Connector;
use crate::error::Result;
use crate::sentinel::{PolicySnapshot, Surrogates};
use crate::sync::{lock, yield_to_ready_tasks};
use crate::vault::{AppliedState, Project};

/// One applied state: its policy, and the connections that its `[network]` table leads to.
pub struct Snapshot {
    pub(super) policy: Arc<PolicySnapshot>,
    pub(super) upstream: Arc<Upstream>,
}

impl Snapshot {
    fn new(applied: AppliedState, surrogates: &Surrogates, previous: Option<&Self>) -> Result<Arc<Self>> {
        let has_same_network =
            |old: &&Self| old.applied.config.network == applied.config.network && old.applied.ca_pem == applied.ca_pem;
        let upstream = match previous.filter(has_same_network) {
            Some(previous) => previous.upstream.clone(),
            None => Arc::new(Upstream::new(&applied)),
        };
        let policy = PolicySnapshot::new(applied, surrogates, previous.map(Deref::deref))?;
        Ok(Arc::new(Self { policy: Arc::new(policy), upstream }))
    }
}

impl Deref for Snapshot {
    type Target = PolicySnapshot;

    fn deref(&self) -> &PolicySnapshot {
        &self.policy
    }
}

pub struct SnapshotCache {
    pub project: Project,
    surrogates: Surrogates,
    substitutions: Substitutions,
    /// Follows each applied `[retention]`.
    log: Arc<Log>,
    cached: Mutex<Arc<Snapshot>>,
    /// How often [`Self::load_for_request`] has checked the vault.
    check_count: AtomicU64,
}

impl SnapshotCache {
    pub fn new(project: Project, applied: AppliedState, substitutions: Substitutions, log: Arc<Log>) -> Result<Self> {
        let surrogates = Surrogates::default();
        let cached = Mutex::new(Snapshot::new(substitutions.apply_to(applied), &surrogates, None)?);
        Ok(Self { project, surrogates, substitutions, log, cached, check_count: AtomicU64::new(0) })
    }

    /// The applied state as it is now. It costs one `stat` unless the vault has changed.
    pub fn load_current(&self) -> Result<Arc<Snapshot>> {
        let stamp = self.project.read_stamp()?;
        let mut snapshot = lock(&self.cached);
        if snapshot.applied.stamp != Some(stamp) {
            let applied = self.substitutions.apply_to(self.project.load_state()?);
            *snapshot = Snapshot::new(applied, &self.surrogates, Some(&snapshot))?;
            self.log.set_retention(&snapshot.applied.config.retention);
            tracing::debug!("reloaded the applied state");
        }
        Ok(snapshot.clone())
    }

    /// Like [`Self::load_current`], with one `stat` for all the requests that have arrived before it.
    pub async fn load_for_request(&self) -> Result<Arc<Snapshot>> {
        // Requests are served on one thread, so no check is half done here.
        let count_on_arrival = self.check_count.load(Ordering::Relaxed);
        yield_to_ready_tasks().await;
        if self.check_count.load(Ordering::Relaxed) != count_on_arrival {
            return Ok(self.get_cached());
        }
        self.load_current().inspect(|_| _ = self.check_count.fetch_add(1, Ordering::Relaxed))
    }

    pub fn get_cached(&self) -> Arc<Snapshot> {
        lock(&self.cached).clone()
    }

    pub fn derive_surrogate(&self, snapshot: &Snapshot, connector: &Connector) -> String {
        self.surrogates.derive_surrogate(connector, snapshot.get_token(connector))
    }
}

/// How this session's state differs from the applied one.
#[derive(Default)]
pub struct Substitutions {
    /// Pairs of a vault service and the one whose credential this session uses in its place.
    pub credentials: Vec<(String, String)>,
    /// From `exec --learn`.
    pub unknown_hosts: Option<UnknownHosts>,
}

impl Substitutions {
    fn apply_to(&self, mut applied: AppliedState) -> AppliedState {
        applied.config.egress.unknown = self.unknown_hosts.unwrap_or(applied.config.egress.unknown);
        for (service, substitute) in &self.credentials {
            // Out of use even if the substitute is gone, and still scrubbed from responses.
            rename_credential(&mut applied, service, &format!("{substitute}.old"));
            rename_credential(&mut applied, substitute, service);
        }
        applied
    }
}

/// Returns `false` if there is no credential named `from`.
pub fn rename_credential(applied: &mut AppliedState, from: &str, to: &str) -> bool {
    let Some((credential, binding)) = applied.credentials.remove(from).zip(applied.bindings.remove(from)) else {
        return false;
    };
    applied.credentials.insert(to.to_owned(), credential);
    applied.bindings.insert(to.to_owned(), binding);
    true
}
