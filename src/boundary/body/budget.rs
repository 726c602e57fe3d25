//! The memory, disk space and threads that all inspected bodies of a session share.
//!
//! It can't deadlock: a body waits for memory only while it holds none, and gives loaded memory back before it waits
//! for a client, a service or a person.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::spool_quota::{Share, SpoolQuota};

/// A body up to this size needs no reservation, so small requests never wait. A request's head may be larger.
pub const UNRESERVED_BYTES: usize = 16 * 1024;
/// A body that is being evaluated is also in memory as parsed fields and as a scrubbed copy.
const RECEIVING_BYTES: usize = 16 << 20;
const LOADED_BYTES: usize = 16 << 20;
/// Each may hold a zstd window.
const WORKER_COUNT: usize = 2;

/// Memory or a worker, which is given back when dropped.
pub type Reservation = OwnedSemaphorePermit;

pub struct BodyBudget {
    spool_directory: PathBuf,
    spool_quota: SpoolQuota,
    receiving: Arc<Semaphore>,
    loaded: Arc<Semaphore>,
    workers: Arc<Semaphore>,
}

impl BodyBudget {
    pub fn new(spool_directory: &Path) -> Arc<Self> {
        let [receiving, loaded, workers] =
            [RECEIVING_BYTES, LOADED_BYTES, WORKER_COUNT].map(|count| Arc::new(Semaphore::new(count)));
        let (spool_directory, spool_quota) = (spool_directory.to_owned(), SpoolQuota::default());
        Arc::new(Self { spool_directory, spool_quota, receiving, loaded, workers })
    }

    /// For a body that stays in memory from its arrival until it is sent. Without it, the body goes to disk.
    pub fn try_reserve_receiving(&self, byte_count: usize) -> Option<Reservation> {
        try_acquire(&self.receiving, byte_count)
    }

    /// For a body that is read back from disk to be evaluated.
    pub async fn reserve_loaded(&self, byte_count: usize) -> Reservation {
        acquire(&self.loaded, byte_count.min(LOADED_BYTES) as u32).await
    }

    pub async fn reserve_worker(&self) -> Reservation {
        acquire(&self.workers, 1).await
    }

    /// An unnamed file, and its share of the disk quota.
    pub fn create_spool_file(&self) -> io::Result<(File, Share)> {
        Ok((tempfile::tempfile_in(&self.spool_directory)?, self.spool_quota.create_share()))
    }
}

fn try_acquire(semaphore: &Arc<Semaphore>, count: usize) -> Option<Reservation> {
    semaphore.clone().try_acquire_many_owned(count.try_into().ok()?).ok()
}

async fn acquire(semaphore: &Arc<Semaphore>, count: u32) -> Reservation {
    semaphore.clone().acquire_many_owned(count).await.expect("the semaphore is never closed")
}
