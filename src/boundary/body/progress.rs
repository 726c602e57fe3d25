//! Watches an upload that may still be running when its response has ended.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::time::{Instant, sleep};

const POLL_INTERVAL: Duration = Duration::from_millis(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

/// Counts the frames of an upload. It is dropped when the upload ends.
pub struct FrameCounter(Arc<AtomicU64>);

pub struct UploadWatch {
    frame_count: Weak<AtomicU64>,
    has_length: bool,
}

impl FrameCounter {
    /// `has_length` says that the client declared the length of the upload.
    pub fn create_with_watch(has_length: bool) -> (Self, UploadWatch) {
        let frame_count = Arc::default();
        let watch = UploadWatch { frame_count: Arc::downgrade(&frame_count), has_length };
        (Self(frame_count), watch)
    }

    pub fn count_frame(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl UploadWatch {
    /// Between HTTP/2 peers an upload without a length may be a duplex stream, which ends only after its response.
    pub fn delays_response(&self, is_http2_service: bool) -> bool {
        self.frame_count.strong_count() > 0 && (self.has_length || !is_http2_service)
    }

    /// Returns when the upload has ended, or has made no progress for [`IDLE_TIMEOUT`].
    pub async fn wait_for_end(self) {
        let (mut last_count, mut last_progress) = (0, Instant::now());
        while let Some(count) = self.frame_count.upgrade().map(|count| count.load(Ordering::Relaxed)) {
            if count != last_count {
                (last_count, last_progress) = (count, Instant::now());
            } else if last_progress.elapsed() >= IDLE_TIMEOUT {
                return;
            }
            sleep(POLL_INTERVAL).await;
        }
    }
}
