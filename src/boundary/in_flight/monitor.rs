//! Has Sentinel revalidate every request in flight, with one `stat` and at most one database query for each interval.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::JoinHandle;

use super::registry::{InFlight, Registry, list_requests};
use crate::boundary::snapshot::SnapshotCache;
use crate::sentinel::{Authorization, Denial, Sentinel};

const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub struct InFlightMonitor {
    snapshots: Arc<SnapshotCache>,
    sentinel: Arc<Sentinel>,
    registry: Arc<Mutex<Registry>>,
    is_running: AtomicBool,
}

impl InFlightMonitor {
    pub fn new(snapshots: Arc<SnapshotCache>, sentinel: Arc<Sentinel>) -> Self {
        Self { snapshots, sentinel, registry: Arc::default(), is_running: AtomicBool::new(false) }
    }

    /// The request is revalidated until the result is dropped.
    pub fn register_request(self: &Arc<Self>, authorization: Authorization) -> Arc<InFlight> {
        let request = InFlight::register(&self.registry, authorization);
        // Requests and the monitor share one thread, so it can't stop between these two steps.
        if !self.is_running.swap(true, Ordering::Relaxed) {
            tokio::spawn(self.clone().revalidate_requests());
        }
        request
    }

    /// Runs until a check finds no request, so that an idle session has no timer.
    async fn revalidate_requests(self: Arc<Self>) {
        let mut grant_check: Option<JoinHandle<()>> = None;
        loop {
            tokio::time::sleep(CHECK_INTERVAL).await;
            let requests = list_requests(&self.registry);
            if requests.is_empty() {
                self.is_running.store(false, Ordering::Relaxed);
                return;
            }
            let snapshot = self.snapshots.load_current().map_err(Denial::from);
            let mut grant_ids = HashSet::new();
            for request in &requests {
                let checked = snapshot.as_ref().map_err(Clone::clone).and_then(|snapshot| {
                    request.state.set_scrubber(snapshot.get_scrubber());
                    request.authorization.check_policy(&self.sentinel.rules, &snapshot.policy)
                });
                match checked {
                    Ok(()) => grant_ids.extend(request.authorization.list_grant_ids()),
                    Err(denial) => request.state.abort(&denial),
                }
            }
            // In a task of its own, so that a locked database doesn't delay the policy checks.
            if !grant_ids.is_empty() && grant_check.as_ref().is_none_or(JoinHandle::is_finished) {
                let grant_ids = grant_ids.into_iter().cloned().collect();
                grant_check = Some(tokio::spawn(self.clone().abort_revoked(grant_ids)));
            }
        }
    }

    async fn abort_revoked(self: Arc<Self>, grant_ids: Vec<String>) {
        let ended_ids = self.sentinel.list_ended_grants(grant_ids).await;
        for request in list_requests(&self.registry) {
            if let Err(denial) = request.authorization.check_grants(&ended_ids) {
                request.state.abort(&denial);
            }
        }
    }
}
