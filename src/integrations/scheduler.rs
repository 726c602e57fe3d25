//! Runs what is due, side by side. A run that fails, hangs or panics is recorded and stops no other.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::draft::scrub_and_truncate;
use super::lookup::get_integration;
pub use super::request::{PollRequest, SkipReason, is_pollable};
pub use super::run::Progress;
use super::run::{Deadline, Run, SharedProgress};
use super::{feed, folder, git, health, prometheus};
use crate::client::Client;
use crate::config::{Config, Integration};
use crate::error::{Cause, Error, Result};
use crate::secret::Scrubber;
use crate::store;
use crate::store::inbound::{ActiveRun, ExclusiveLock, InboundStore, IntegrationStore, Observation, RunResult};
use crate::vault::{AppliedState, Project};

/// How often progress is reported.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// How long a run gets to stop by itself after its deadline.
const GRACE_PERIOD: Duration = Duration::from_secs(2);
const MAX_ERROR_CHARS: usize = 1000;
/// How often a poll with nothing to run applies retention. If all sources are webhooks, there are no other polls.
const IDLE_SWEEP_INTERVAL: Duration = Duration::from_secs(3600);

/// Starts a boundary, and returns its client with a guard that keeps it running.
pub type StartSession<Guard> = fn(&Project, &AppliedState) -> Result<(Client, Guard)>;

/// A run that has ended. What it committed before an error is kept.
#[derive(Debug)]
pub struct Outcome {
    pub name: String,
    pub progress: Progress,
    pub error: Option<Error>,
}

/// Runs the requested integrations, except those that another poll is running, and then applies retention.
/// `start_session` is called only if one of them makes requests.
/// `on_progress` is called for each unfinished run several times a second.
pub fn poll_integrations<Guard>(
    project: &Project,
    applied: &AppliedState,
    request: &PollRequest,
    start_session: StartSession<Guard>,
    mut on_progress: impl FnMut(&str, &Progress),
) -> Result<Vec<Outcome>> {
    let config = &applied.config;
    let store = &*store::open_inbound_store(&project.state_dir)?;
    let claimed = claim_integrations(store, config, request)?;
    if claimed.is_empty() {
        if is_idle_sweep_due(store)? {
            store.delete_expired_records(&config.retention)?;
        }
        return Ok(Vec::new());
    }
    let mut session_guard = None;
    let connect = || {
        let (client, guard) = start_session(project, applied)?;
        session_guard = Some(guard);
        Ok(client)
    };
    let shared = Arc::new(Shared {
        project: project.clone(),
        applied: applied.clone(),
        scrubber: Scrubber::new(applied.list_secrets()),
        request: request.clone(),
        client: claimed.iter().any(|claim| claim.integration.uses_boundary()).then(connect),
    });
    let (results, finished) = mpsc::channel();
    let mut running = Vec::new();
    for claim in claimed {
        running.push(Job::start(store, claim, &shared, results.clone())?);
    }
    let mut outcomes = Vec::new();
    while !running.is_empty() {
        let ended = match finished.recv_timeout(PROGRESS_INTERVAL) {
            Ok((id, result)) => running.iter().position(|job| job.record.id == id).map(|index| (index, result)),
            // A thread can't be killed. It is left behind with the lock, and can commit nothing more.
            Err(_) => (running.iter().position(|job| Instant::now() > job.deadline.at + GRACE_PERIOD))
                .map(|index| (index, Err(running[index].deadline.build_timeout_error()))),
        };
        match ended {
            Some((index, result)) => outcomes.push(running.swap_remove(index).end(store, &shared.scrubber, result)),
            None => running.iter().for_each(|job| on_progress(&job.claim.name, &job.progress.get())),
        }
    }
    store.delete_expired_records(&config.retention)?;
    outcomes.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(outcomes)
}

/// Streams the observations that `outcomes` made, oldest first. The store is opened only if there are any.
pub fn stream_new_observations(
    project: &Project,
    outcomes: &[Outcome],
) -> Result<impl Iterator<Item = Result<Observation>>> {
    let mut ranges: Vec<_> = outcomes.iter().flat_map(|outcome| outcome.progress.observations.clone()).collect();
    ranges.sort_by_key(|ids| *ids.start());
    let store = (!ranges.is_empty()).then(|| store::open_inbound_store(&project.state_dir)).transpose()?;
    Ok(ranges.into_iter().flatten().filter_map(move |id| store.as_ref()?.get_observation(id).transpose()))
}

fn is_idle_sweep_due(store: &dyn InboundStore) -> Result<bool> {
    let (last_sweep, now) = (store.get_last_sweep_time()?, store.get_current_time()?);
    Ok(last_sweep.is_none_or(|time| now.duration_since(time).unsigned_abs() >= IDLE_SWEEP_INTERVAL))
}

/// An integration that no other process can run.
struct Claim {
    name: String,
    integration: Integration,
    _lock: ExclusiveLock,
}

fn claim_integrations(store: &dyn IntegrationStore, config: &Config, request: &PollRequest) -> Result<Vec<Claim>> {
    for name in &request.names {
        get_integration(config, name)?;
    }
    let mut claimed = Vec::new();
    for (name, integration) in &config.integrations {
        // Checked again under the lock, since another poll may have ended in between.
        if request.selects_integration(store, name, integration)?
            && let Some(lock) = store.try_lock_integration(name)?
            && request.selects_integration(store, name, integration)?
        {
            claimed.push(Claim { name: name.clone(), integration: integration.clone(), _lock: lock });
        }
    }
    Ok(claimed)
}

struct Shared {
    project: Project,
    applied: AppliedState,
    scrubber: Scrubber,
    request: PollRequest,
    client: Option<Result<Client>>,
}

impl Shared {
    /// A boundary that didn't start fails only the runs that need it.
    fn client(&self) -> Result<&Client> {
        let client = self.client.as_ref().expect("there is one whenever an integration calls out");
        client.as_ref().map_err(|error| Error { help: error.help.clone(), ..Error::failed(&error.message) })
    }
}

struct Job {
    claim: Arc<Claim>,
    record: ActiveRun,
    started: Instant,
    deadline: Deadline,
    progress: SharedProgress,
}

impl Job {
    fn start(
        store: &dyn IntegrationStore,
        claim: Claim,
        shared: &Arc<Shared>,
        results: mpsc::Sender<(i64, Result<()>)>,
    ) -> Result<Self> {
        let job = Self {
            record: store.begin_run(&claim.name, claim.integration.get_kind_name())?,
            started: Instant::now(),
            deadline: Deadline::after(
                claim.integration.get_polling().map(|polling| polling.timeout).unwrap_or_default(),
            ),
            progress: SharedProgress::default(),
            claim: Arc::new(claim),
        };
        let (claim, shared, progress) = (job.claim.clone(), shared.clone(), job.progress.clone());
        let (record, trust, deadline) = (job.record, claim.integration.get_trust(), job.deadline);
        let work = move || {
            let Shared { project, applied, scrubber, request: PollRequest { force, baseline, .. }, .. } = &*shared;
            let store = &*store::open_inbound_store(&project.state_dir)?;
            let (name, force, baseline) = (&claim.name, *force, *baseline);
            let run =
                Run { name, record, trust, project, applied, store, scrubber, deadline, force, baseline, progress };
            match &claim.integration {
                Integration::Folder(settings) => folder::poll_directory(&run, settings),
                Integration::Git(settings) => git::poll_repository(
                    &run,
                    settings,
                    claim.integration.uses_boundary().then(|| shared.client()).transpose()?,
                ),
                Integration::Prometheus(settings) => prometheus::poll_queries(&run, settings, shared.client()?),
                Integration::Connector(settings) => feed::poll_feed(&run, settings, shared.client()?),
                Integration::Webhook(_) => unreachable!("a webhook is never due"),
            }
        };
        let thread = thread::Builder::new().name(job.claim.name.clone());
        thread.spawn(move || results.send((record.id, catch_panic(work))).is_ok()).cause(|| "can't start a thread")?;
        Ok(job)
    }

    fn end(self, store: &dyn IntegrationStore, scrubber: &Scrubber, result: Result<()>) -> Outcome {
        // An error can quote the source.
        let error = result
            .err()
            .map(|error| Error { message: scrub_and_truncate(error.message, MAX_ERROR_CHARS, scrubber), ..error });
        let message = error.as_ref().map(|error| error.message.as_str());
        let gap = self.progress.get().gap.clone().map(|gap| scrub_and_truncate(gap, MAX_ERROR_CHARS, scrubber));
        let (duration, settings_digest) = (self.started.elapsed(), &health::digest_settings(&self.claim.integration));
        let recorded =
            store.end_run(self.record, &RunResult { duration, settings_digest, error: message, gap: gap.as_deref() });
        Outcome {
            name: self.claim.name.clone(),
            progress: self.progress.get().clone(),
            error: error.or(recorded.err()),
        }
    }
}

fn catch_panic(work: impl FnOnce() -> Result<()>) -> Result<()> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::failed(format!("crashed: {}", message.unwrap_or("no message")))
            .help("this is a bug in muse: please report it"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_the_runs_error() {
        let error = catch_panic(|| panic!("index {} is out of range", 7)).unwrap_err();
        assert_eq!(error.message, "crashed: index 7 is out of range");
    }
}
