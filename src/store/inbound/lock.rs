//! Mutual exclusion between all processes that share a store.

/// The exclusive right to run an integration or a consumer. It outlives the connection that it came from, and is
/// released when it is dropped or its process dies.
pub struct ExclusiveLock {
    _guard: Box<dyn Send + Sync>,
}

impl ExclusiveLock {
    /// Dropping `guard` must release the lock.
    pub fn new(guard: impl Send + Sync + 'static) -> Self {
        Self { _guard: Box::new(guard) }
    }
}
