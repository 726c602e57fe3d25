//! Writes verdicts and outcomes to the audit log, scrubbed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::blocking::run_blocking;
use super::context::{Denied, RequestContext};
use super::denial::{Code, Denial};
use crate::audit::{self, Log};
use crate::config::Verdict;
use crate::error::Result;
use crate::protocol::Class;
use crate::secret::Scrubber;
use crate::sync::yield_to_ready_tasks;
use crate::text::clip;

/// How long an outcome may wait for a later audit record to share its write.
const OUTCOME_DELAY: Duration = Duration::from_millis(50);

/// Is called with each verdict of this process, for `--verbose`.
pub static VERBOSE_PRINTER: OnceLock<fn(&audit::Request)> = OnceLock::new();

pub struct Recorder {
    log: Arc<Log>,
    /// Held by the request that waits for the disk.
    sync_lock: tokio::sync::Mutex<()>,
    is_flush_scheduled: AtomicBool,
}

impl Recorder {
    pub(super) fn new(log: Arc<Log>) -> Self {
        Self { log, sync_lock: Default::default(), is_flush_scheduled: AtomicBool::new(false) }
    }

    /// Audits a request that won't be sent, and returns the denial for its sender.
    pub fn record_denial(&self, denied: &Denied) -> Denial {
        let Denied { context, denial } = denied;
        let verdict = if denial.code == Code::ApprovalNeeded { Verdict::Ask } else { Verdict::Deny };
        let mut denial =
            self.record_unsent(context, verdict, &denial.reason).map_or_else(Denial::from, |()| denial.clone());
        let (method, url) = (&context.head.method, &context.head.url);
        denial.detail.request =
            Some(match context.connector.filter(|it| it.is_mcp() && context.operation.contains(':')) {
                // Every request to an MCP server has the same URL.
                Some(connector) => format!("{} {}", connector.name, context.operation),
                None => format!("{method} {}{}", url.origin().authority(), clip(url.prefix(), 200)),
            });
        denial
    }

    pub(super) fn record_unsent(&self, context: &RequestContext, verdict: Verdict, reason: &str) -> Result<()> {
        write_scrubbed_record(context, verdict, reason, context.snapshot.get_scrubber(), |record| {
            self.log.record_denial(record)
        })
    }

    /// Returns once the record is in the kernel, and on disk too if the request is a write.
    pub(super) async fn record_allowed(
        self: &Arc<Self>,
        context: &RequestContext<'_>,
        reason: &str,
        scrubber: &Scrubber,
    ) -> Result<Outcome> {
        let staged =
            write_scrubbed_record(context, Verdict::Allow, reason, scrubber, |record| self.log.stage_request(record));
        // Requests that arrived together share one write, and one sync.
        yield_to_ready_tasks().await;
        let record = self.log.commit(staged)?;
        if context.class == Class::Write {
            let _guard = self.sync_lock.lock().await;
            if !self.log.has_synced(record + 1) {
                let log = self.log.clone();
                run_blocking(move || log.sync_records(record + 1)).await?;
            }
        }
        let (recorder, started_at) = (self.clone(), Instant::now());
        Ok(Outcome { recorder, record, started_at, status: None, bytes: 0, scrubbed: 0, ending: None })
    }

    fn schedule_flush(self: &Arc<Self>) {
        // Without a runtime the session is closing, which flushes.
        if !self.is_flush_scheduled.swap(true, Ordering::Relaxed)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let recorder = self.clone();
            runtime.spawn(async move {
                tokio::time::sleep(OUTCOME_DELAY).await;
                recorder.is_flush_scheduled.store(false, Ordering::Relaxed);
                recorder.log.flush();
            });
        }
    }
}

fn write_scrubbed_record<T>(
    context: &RequestContext,
    verdict: Verdict,
    reason: &str,
    scrubber: &Scrubber,
    write_record: impl FnOnce(&audit::Request) -> T,
) -> T {
    let (head, host) = (&context.head, context.head.url.origin().authority());
    let record = audit::Request {
        connector: context.get_connector_name(),
        method: &scrubber.scrubbed(head.method.as_str()),
        host: &scrubber.scrubbed(&host),
        path: &scrubber.scrubbed(head.url.path()),
        operation: &scrubber.scrubbed(&context.operation),
        class: context.class.as_str(),
        verdict,
        reason: &scrubber.scrubbed(reason),
    };
    let truncate_text = |text| audit::truncate_field(text, audit::MAX_TEXT_BYTES);
    if let Some(print_record) = VERBOSE_PRINTER.get() {
        print_record(&audit::Request { reason: &truncate_text(record.reason), ..record });
    }
    tracing::info!(
        verdict = %verdict.as_str(),
        connector = %record.connector,
        class = %record.class,
        reason = &*truncate_text(record.reason),
        "{} {}{}",
        truncate_text(record.method),
        record.host,
        truncate_text(record.path),
    );
    write_record(&record)
}

/// What became of an allowed request. It reaches the audit log when dropped, however the exchange ends.
pub struct Outcome {
    recorder: Arc<Recorder>,
    record: u64,
    started_at: Instant,
    pub status: Option<u16>,
    pub bytes: u64,
    pub scrubbed: usize,
    /// `None` while in flight, and then the error, if there was one.
    ending: Option<Option<String>>,
}

impl Outcome {
    /// `error` must be scrubbed.
    pub fn finish(&mut self, error: Option<String>) {
        self.ending = Some(error);
    }
}

impl Drop for Outcome {
    fn drop(&mut self) {
        let error = self.ending.as_ref().map_or(Some("the client left"), Option::as_deref);
        let (status, bytes, scrubbed, elapsed) = (self.status, self.bytes, self.scrubbed, self.started_at.elapsed());
        tracing::debug!(record = self.record, status, bytes, scrubbed, ?elapsed, error, "request ended");
        self.recorder.log.record_outcome(self.record, &audit::Outcome { status, bytes, elapsed, scrubbed, error });
        self.recorder.schedule_flush();
    }
}
