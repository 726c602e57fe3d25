use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::Context;
use super::output::{note, print_status, report};
use crate::boundary::Options;
use crate::client::Client;
use crate::config::Config;
use crate::error::{Error, Exit, Result};
use crate::integrations::scheduler::{self, Outcome, PollRequest, Progress, SkipReason};
use crate::session::Session;
use crate::text::visible;
use crate::vault::{AppliedState, Project};

/// A run that ends sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(500);

/// Run the integrations that are due, and store what is new as observations
///
/// Without a terminal it prints nothing when nothing happened, so it suits cron. With --json it prints the new
/// observations. The exit code is 1 if any integration failed; the others still run.
#[derive(clap::Args)]
pub struct Args {
    /// Run only these integrations
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Run them even if they aren't due
    #[arg(long)]
    force: bool,
    /// Note what is there now without making observations of it
    #[arg(long)]
    baseline: bool,
}

pub fn run(Args { names, force, baseline }: Args, context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let request = PollRequest { names, force, baseline };
    let mut bars = Bars::new();
    let outcomes = scheduler::poll_integrations(&project, &applied, &request, start_session, |name, progress| {
        bars.show(name, progress);
    })?;
    drop(bars);
    explain_skipped(&request, &outcomes, &applied.config);
    for outcome in &outcomes {
        if baseline && outcome.progress.items > 0 {
            print_status(format_args!("{}: {} noted as already there", outcome.name, outcome.progress.items));
        }
        if context.out.json { report_failure(outcome) } else { report_outcome(outcome) }
    }
    let exit = if outcomes.iter().any(|outcome| outcome.error.is_some()) { Exit::FAILED } else { Exit::DONE };
    if context.out.json {
        let stored = scheduler::stream_new_observations(&project, &outcomes)?;
        // A closed pipe must not hide a failed run.
        context.out.json_lines(stored).map_err(|error| Error { exit: Exit(error.exit.0.max(exit.0)), ..error })?;
    }
    Ok(exit)
}

pub fn start_session(project: &Project, applied: &AppliedState) -> Result<(Client, Session)> {
    let session = Session::start_private(project.clone(), applied.clone(), Options::default())?;
    Ok((session.client.clone(), session))
}

/// Says what a run found and how it failed, if it did either.
pub fn report_outcome(outcome: &Outcome) {
    match outcome.progress.observation_count() {
        0 => {}
        1 => print_status(format_args!("{}: 1 new observation", outcome.name)),
        count => print_status(format_args!("{}: {count} new observations", outcome.name)),
    }
    report_failure(outcome);
}

fn report_failure(Outcome { name, error, .. }: &Outcome) {
    if let Some(error) = error {
        report(&Error { help: error.help.clone(), ..Error::failed(format!("{name}: {error}")) });
    }
}

/// Says why nothing ran, or an integration that was asked for by name didn't, unless that is just cron's routine.
fn explain_skipped(request: &PollRequest, outcomes: &[Outcome], config: &Config) {
    if request.is_default() && outcomes.is_empty() && io::stderr().is_terminal() {
        note(match config.integrations.values().any(scheduler::is_pollable) {
            true => "nothing is due; add --force to poll now",
            false => "there is nothing to poll; `muse status` lists the integrations",
        });
    }
    for (name, reason) in request.list_skipped(config, |name| outcomes.iter().any(|outcome| outcome.name == name)) {
        let reason = match reason {
            SkipReason::Webhook => "is a webhook: `muse serve` receives it",
            SkipReason::Disabled => "is disabled",
            SkipReason::Locked => "is being run by another poll",
            SkipReason::NotDue if io::stderr().is_terminal() => "isn't due; add --force to run it now",
            SkipReason::NotDue => continue,
        };
        note(format_args!("{name} {reason}"));
    }
}

/// They draw only on a terminal, and clear themselves when dropped.
struct Bars {
    started: Instant,
    all: Option<MultiProgress>,
    by_name: HashMap<String, ProgressBar>,
}

impl Bars {
    fn new() -> Self {
        Self { started: Instant::now(), all: None, by_name: HashMap::new() }
    }

    fn show(&mut self, name: &str, progress: &Progress) {
        if self.started.elapsed() < BAR_DELAY {
            return;
        }
        let bar = self.by_name.entry(name.to_owned()).or_insert_with(|| {
            let bar = ProgressBar::no_length().with_prefix(visible(name).into_owned());
            self.all.get_or_insert_default().add(bar.with_finish(ProgressFinish::AndClear))
        });
        let template = match progress.total {
            0 => "{prefix} {spinner} {elapsed}",
            _ => "{prefix} {bar:30} {pos}/{len} {elapsed}",
        };
        bar.set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        bar.update(|state| {
            state.set_len(progress.total);
            state.set_pos(progress.done);
        });
    }
}
