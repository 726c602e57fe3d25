//! The steps of `muse exec`, from top to bottom.

use std::ffi::OsString;

use super::isolation::{get_strength, select_isolation};
use super::plan::{RunOutcome, SandboxPlan};
use super::summary::RunSummary;
use crate::boundary::{self, Boundary, Options};
use crate::error::Result;
use crate::integrations::consumers::{Claim, Consumer};
use crate::sandbox::{IsolationLevel, ListenerKind, Termination, resolver};
use crate::session::lifecycle;
use crate::vault::{AppliedState, Project};

pub struct ExecRequest {
    /// The program and its arguments. Not empty.
    pub command: Vec<OsString>,
    /// `None` selects the first confining level that works.
    pub isolation: Option<IsolationLevel>,
    pub options: Options,
    /// The summary leaves out what was refused.
    pub is_quiet: bool,
    /// The command runs only if this consumer has new observations, and its success acknowledges them.
    pub consumer: Option<Consumer>,
}

/// `print_note` receives each message for the user. This forks, so the process must not have started a thread.
pub fn execute_request(
    project: Project,
    applied: AppliedState,
    request: ExecRequest,
    print_note: &dyn Fn(&str),
) -> Result<Termination> {
    let isolation = select_isolation(&applied.layers, request.isolation)?;
    let state_directory = project.state_dir.clone();
    let batch = match request.consumer.map(|consumer| consumer.claim_batch(&state_directory)).transpose()? {
        None => None,
        Some(Claim::Batch(batch)) => Some(batch),
        Some(Claim::Nothing) => return Ok(Termination::Status(0)),
        Some(Claim::Busy) => {
            print_note("muse: another run for this consumer is still going");
            return Ok(Termination::Status(0));
        }
    };
    let boundary = Boundary::new(project, applied, request.options)?;
    let observations = batch.as_ref().map(|batch| {
        batch
            .render_json_lines(boundary.get_cached_snapshot().get_scrubber(), |id| boundary.sentinel.note_low_trust(id))
    });
    let plan = SandboxPlan::new(&boundary, isolation, &request.command)?;
    let mut sandbox = plan.create_sandbox(observations.as_deref(), print_note)?;
    boundary.project.record_isolation(get_strength(sandbox.level));
    if let Some(batch) = &batch {
        boundary.sentinel.log.record_event("observations", "", &batch.format_summary())?;
    }

    let listeners = sandbox.listeners.drain(..).map(|(listener, kind)| (listener, convert_kind(kind))).collect();
    let running = lifecycle::start_boundary(boundary.clone(), listeners)?;
    let (get_address, policy) = (plan.network.create_address_lookup(), boundary.clone());
    let resolve_host = move |host: &_| policy.allows_host(host).then(|| get_address(host));
    let start_resolver = |socket| resolver::start(running.get_runtime(), socket, resolve_host);
    let denied_names = sandbox.resolver_socket.take().map(start_resolver).transpose()?.unwrap_or_default();

    let RunOutcome { termination, notes } = plan.run_command(&mut sandbox, print_note)?;
    let summary = RunSummary::new(&boundary, notes, running.close(), denied_names.take(), &plan.environment.withheld);
    summary.report_run(&boundary.project, request.is_quiet, print_note);
    let termination = termination?;
    if let (Some(batch), Termination::Status(0)) = (batch, termination) {
        batch.acknowledge_all(&state_directory)?;
    }
    Ok(termination)
}

fn convert_kind(kind: ListenerKind) -> boundary::ListenerKind {
    match kind {
        ListenerKind::Proxy => boundary::ListenerKind::Proxy,
        ListenerKind::Transparent(port) => boundary::ListenerKind::Transparent(port),
        ListenerKind::Tunnel(host, port) => boundary::ListenerKind::Tunnel(host, port),
    }
}
