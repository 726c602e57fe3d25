//! Decides when a token is refreshed, and runs at most one refresh for each credential at a time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::RwLock;

use super::refresh::{Shield, find_stale_grant, refresh_under_lock};
use crate::boundary::snapshot::{Snapshot, SnapshotCache};
use crate::connector::Connector;
use crate::credential::Credential;
use crate::credential::token_source::{
    TokenVersion, has_outdated_scopes, is_credential_compatible, is_refresh_due, is_unexpired,
};
use crate::sentinel::{Code, Denial, Recorder, run_blocking};
use crate::sync::lock;
use crate::vault::Stamp;

/// A service may answer 401 to a good token, and an agent must not be able to turn that into a stream of refreshes.
const REJECTION_BACKOFF: Duration = Duration::from_secs(10);
/// How long a failed refresh answers for later ones, unless the vault changes.
const FAILURE_BACKOFF: Duration = Duration::from_secs(1);
const REVOKED_BACKOFF: Duration = Duration::from_secs(60);

pub struct TokenCache {
    snapshots: Arc<SnapshotCache>,
    recorder: Arc<Recorder>,
    /// By vault service, the token that last got a 401.
    rejections: Mutex<HashMap<String, (TokenVersion, Instant)>>,
    /// By vault service. The task that holds one refreshes that token.
    refresh_locks: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Failure>>>>>,
    /// Every refresh holds this for reading.
    in_progress: Arc<RwLock<()>>,
    shield: OnceLock<Shield>,
}

struct Failure {
    denial: Denial,
    vault: Option<Stamp>,
    until: Instant,
}

impl TokenCache {
    pub fn new(snapshots: Arc<SnapshotCache>, recorder: Arc<Recorder>) -> Self {
        let (rejections, refresh_locks, in_progress, shield) = Default::default();
        Self { snapshots, recorder, rejections, refresh_locks, in_progress, shield }
    }

    pub fn set_shield(&self, shield: Shield) {
        self.shield.get_or_init(|| shield);
    }

    pub fn is_refreshing(&self) -> bool {
        self.in_progress.try_write().is_err()
    }

    /// Waits for a refresh under way, whose single-use token would otherwise be lost when the session ends.
    pub async fn finish_refreshes(&self) {
        // Never released, so that no other starts.
        std::mem::forget(self.in_progress.write().await);
    }

    /// A state in which the connector's token is good. It runs for every request, and nearly always returns `snapshot`.
    pub async fn refresh_if_due(
        self: &Arc<Self>,
        snapshot: Arc<Snapshot>,
        connector: &Connector,
    ) -> Result<Arc<Snapshot>, Denial> {
        let Some(credential) = snapshot.get_credential(connector) else { return Ok(snapshot) };
        let minting = connector.minting.as_ref();
        if !is_credential_compatible(minting, credential) {
            let name = connector.get_credential_name();
            let reason = format!("the credential of {name} doesn't fit its `app`, `subject` or `scopes` keys");
            return Err(Denial::from_missing_credential(reason).help(format!("the user runs `muse secret set {name}`")));
        }
        if credential.oauth.is_none() {
            return Ok(snapshot);
        }
        let is_outdated = has_outdated_scopes(minting, credential);
        let rejections = || lock(&self.rejections);
        let was_rejected =
            rejections().get(&connector.service).is_some_and(|(version, _)| version.matches_credential(credential));
        if !was_rejected && !is_outdated && !is_refresh_due(credential, Timestamp::now()) {
            return Ok(snapshot);
        }
        match self.start_refresh(connector, TokenVersion::from_credential(credential)).await {
            Ok(()) => {}
            // Refreshing early leaves time to sit out a token endpoint's bad minute.
            Err(denial)
                if denial.code != Code::NotEnrolled && !is_outdated && is_unexpired(credential, Timestamp::now()) => {}
            Err(denial) => return Err(denial),
        }
        let current = self.snapshots.load_current()?;
        // An apply during the refresh may have narrowed the connector again.
        let applied_minting = current.routes.find_connector(&connector.name).and_then(|it| it.minting.as_ref());
        if current.get_credential(connector).is_some_and(|credential| has_outdated_scopes(applied_minting, credential))
        {
            return Err(Denial::from_internal_error("its connector was changed while it waited").help("send it again"));
        }
        Ok(current)
    }

    /// The service answered 401 to the connector's token in `snapshot`.
    pub fn report_rejection(self: &Arc<Self>, snapshot: &Snapshot, connector: &Connector) {
        let Some(credential) = get_refreshable(snapshot, connector) else {
            return;
        };
        let mut rejections = lock(&self.rejections);
        if rejections.get(&connector.service).is_none_or(|(_, when)| when.elapsed() > REJECTION_BACKOFF) {
            rejections.insert(connector.service.clone(), (TokenVersion::from_credential(credential), Instant::now()));
            // At once, since the next request may come from another process.
            drop(self.start_refresh(connector, TokenVersion::from_credential(credential)));
        }
    }

    /// Starts a refresh that goes on to its end whether or not anybody waits for it.
    pub fn start_refresh(
        self: &Arc<Self>,
        connector: &Connector,
        stale: TokenVersion,
    ) -> impl Future<Output = Result<(), Denial>> + use<> {
        let refresh_lock = lock(&self.refresh_locks).entry(connector.service.clone()).or_default().clone();
        let in_progress = self.in_progress.clone().try_read_owned();
        let (cache, service) = (self.clone(), connector.service.clone());
        let ending = || Denial::from_internal_error("the session is ending");
        let task = tokio::spawn(async move {
            let _in_progress = in_progress.map_err(|_| ending())?;
            let mut failure = refresh_lock.lock().await;
            let snapshot = cache.snapshots.load_current()?;
            if find_stale_grant(&snapshot, &service, &stale).is_none() {
                return Ok(());
            }
            let vault = snapshot.applied.stamp;
            if let Some(recent) = failure.as_ref().filter(|it| it.vault == vault && Instant::now() < it.until) {
                return Err(recent.denial.clone());
            }
            let refresh =
                move || Ok(refresh_under_lock(&cache.snapshots, &cache.recorder, cache.shield.get(), &service, &stale));
            run_blocking(refresh).await?.inspect_err(|denial| {
                let backoff = if denial.code == Code::NotEnrolled { REVOKED_BACKOFF } else { FAILURE_BACKOFF };
                let backoff = backoff.max(denial.detail.retry_after.unwrap_or_default());
                *failure = Some(Failure { denial: denial.clone(), vault, until: Instant::now() + backoff });
            })
        });
        async move { task.await.map_err(|_| ending())? }
    }
}

pub fn get_refreshable<'a>(snapshot: &'a Snapshot, connector: &Connector) -> Option<&'a Credential> {
    snapshot.get_credential(connector).filter(|credential| credential.oauth.is_some())
}
