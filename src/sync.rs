//! Locks that outlive a panic, and taking turns between tasks.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For state that a panic can't leave half-changed, so that one failed task doesn't stop the others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets the tasks that are ready run first. Unlike tokio's `yield_now`, it costs no system call.
pub async fn yield_to_ready_tasks() {
    let mut has_waited = false;
    std::future::poll_fn(|cx| {
        if std::mem::replace(&mut has_waited, true) {
            return std::task::Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        std::task::Poll::Pending
    })
    .await;
}
