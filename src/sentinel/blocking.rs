//! Keeps blocking work off the thread that serves requests.

use crate::error::{Cause, Result};

/// Runs work that may wait for a disk or a lock, without holding up other requests.
pub async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.cause(|| "muse failed")?
}
