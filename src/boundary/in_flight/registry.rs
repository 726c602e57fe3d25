//! The requests that one session has in flight.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, Weak};

use super::abort::AbortState;
use crate::sentinel::Authorization;
use crate::sync::lock;

#[derive(Default)]
pub struct Registry {
    requests: BTreeMap<u64, Weak<InFlight>>,
    next_id: u64,
}

/// A request that is checked until this is dropped.
pub struct InFlight {
    pub authorization: Arc<Authorization>,
    pub state: AbortState,
    registry: Arc<Mutex<Registry>>,
    id: u64,
}

impl InFlight {
    pub(super) fn register(shared_registry: &Arc<Mutex<Registry>>, authorization: Authorization) -> Arc<Self> {
        let mut registry = lock(shared_registry);
        let id = registry.next_id;
        registry.next_id += 1;
        let (authorization, state) = (Arc::new(authorization), AbortState::default());
        let request = Arc::new(Self { authorization, state, registry: shared_registry.clone(), id });
        registry.requests.insert(id, Arc::downgrade(&request));
        request
    }

    /// Runs the `relay` of a WebSocket or a tunnel until it ends or is aborted.
    pub async fn run_relay<T>(&self, relay: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        self.state.run_until_aborted(relay).await.map_err(|denial| io::Error::other(denial.reason))?
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        lock(&self.registry).requests.remove(&self.id);
    }
}

/// The requests that haven't been aborted.
pub fn list_requests(registry: &Mutex<Registry>) -> Vec<Arc<InFlight>> {
    // Dropping a request locks the registry, so none is dropped while it is locked here.
    let mut requests: Vec<_> = lock(registry).requests.values().filter_map(Weak::upgrade).collect();
    requests.retain(|request| !request.state.is_aborted());
    requests
}
