//! The disk space that a session's spooled bodies take together.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::sentinel::Denial;

const MAX_BYTES: u64 = 8 << 30;

#[derive(Default)]
pub struct SpoolQuota {
    taken: Arc<AtomicU64>,
}

/// One body's part of the quota, which is given back when dropped.
pub struct Share {
    taken: Arc<AtomicU64>,
    bytes: u64,
}

impl SpoolQuota {
    pub fn create_share(&self) -> Share {
        Share { taken: self.taken.clone(), bytes: 0 }
    }
}

impl Share {
    pub fn grow_to(&mut self, bytes: u64) -> Result<(), Denial> {
        let more = bytes.saturating_sub(self.bytes);
        let grown = |taken: u64| taken.checked_add(more).filter(|total| *total <= MAX_BYTES);
        if self.taken.try_update(Relaxed, Relaxed, grown).is_err() {
            return Err(Denial::from_spool_quota());
        }
        self.bytes += more;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.taken.fetch_sub(self.bytes, Relaxed);
    }
}
