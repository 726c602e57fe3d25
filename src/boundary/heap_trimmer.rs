//! Returns the memory of closed connections to the system.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::process::trim_heap;

/// One trim covers all the connections that close in this time.
const TRIM_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct HeapTrimmer {
    is_scheduled: AtomicBool,
}

/// Schedules a trim when it is dropped.
pub struct TrimGuard(Arc<HeapTrimmer>);

impl HeapTrimmer {
    pub fn create_guard(self: &Arc<Self>) -> TrimGuard {
        TrimGuard(self.clone())
    }
}

impl Drop for TrimGuard {
    fn drop(&mut self) {
        if !self.0.is_scheduled.swap(true, Ordering::Relaxed)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let trimmer = self.0.clone();
            runtime.spawn(async move {
                tokio::time::sleep(TRIM_DELAY).await;
                trimmer.is_scheduled.store(false, Ordering::Relaxed);
                trim_heap();
            });
        }
    }
}
