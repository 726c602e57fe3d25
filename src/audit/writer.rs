//! The buffered records and counters of one process, and appending them to its chain.

use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use super::chain::{Admission, AppendError, Chain};
use super::coalesce::Coalescer;
use super::line::Draft;
use crate::sync::lock;

const COUNTER_FLUSH_INTERVAL: Duration = Duration::from_secs(1);

pub struct Writer {
    pub session: String,
    pub chain: Chain,
    /// For the records that a caller waits for.
    pub admission: Admission,
    pub draft: Draft,
    /// Set while the draft has a record that a caller waits for.
    pub pending_result: Option<SharedAppendResult>,
    pub coalescer: Coalescer,
    pub is_counter_flush_scheduled: bool,
}

/// The `seq` that a draft's first record got, or why it wasn't written.
pub type SharedAppendResult = Arc<OnceLock<Result<u64, AppendError>>>;

impl Writer {
    pub fn new(session: &str, chain: Chain) -> Self {
        Self {
            session: session.to_owned(),
            chain,
            admission: Admission::Limited,
            draft: Draft::default(),
            pending_result: None,
            coalescer: Coalescer::new(),
            is_counter_flush_scheduled: false,
        }
    }

    /// After a failure only outcomes are left, since what the other records announce won't happen.
    pub fn append(&mut self) {
        if let Some(written) = self.pending_result.take()
            && written.get_or_init(|| self.chain.append(&mut self.draft, self.admission)).is_err()
        {
            self.draft.retain_outcomes();
        }
        if self.draft.size() > 0 {
            let _ = self.chain.append(&mut self.draft, Admission::Reserved);
        }
    }

    /// Counters that can't be written keep counting.
    pub fn flush_counters(&mut self, admission: Admission) {
        if self.coalescer.has_counters()
            && self.chain.append(&mut self.coalescer.draft_counters(&self.session), admission).is_ok()
        {
            self.coalescer.reset_counters();
        }
    }
}

/// Flushes counters periodically, until none is left. It is a thread because some callers have no async runtime.
pub fn run_counter_flusher(writer: &Weak<Mutex<Writer>>) {
    loop {
        std::thread::sleep(COUNTER_FLUSH_INTERVAL);
        let Some(writer) = writer.upgrade() else { return };
        let mut writer = lock(&writer);
        if writer.coalescer.has_counter_budget() {
            writer.flush_counters(Admission::Limited);
        }
        if !writer.coalescer.has_counters() {
            writer.is_counter_flush_scheduled = false;
            return;
        }
    }
}
