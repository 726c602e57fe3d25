use super::Context;
use super::output::print_status;
use crate::error::{Exit, Result};
use crate::integrations::history;
use crate::store;

const TABLE_ROWS: usize = 20;

/// Show an integration's past runs
#[derive(clap::Args)]
pub struct Args {
    /// The integration
    name: String,
    /// Show only the newest so many [default: 20 in a table, all with --json]
    #[arg(long, value_name = "COUNT")]
    limit: Option<usize>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let runs = history::list_runs(&*store::open_inbound_store(&project.state_dir)?, &applied.config, &args.name)?;
    if runs.is_empty() && !context.out.json {
        print_status(format_args!("no runs of {} are recorded", args.name));
    }
    let shown = args.limit.unwrap_or(if context.out.json { runs.len() } else { TABLE_ROWS });
    let newest = &runs[runs.len().saturating_sub(shown)..];
    context.out.list(newest, ["time", "outcome", "took", "items", "observations", "error"], |run| {
        [
            format!("{:.0}", run.time),
            run.outcome.clone(),
            run.duration_ms.map(|ms| format!("{:.2}s", ms as f64 / 1000.0)).unwrap_or_default(),
            run.items.to_string(),
            run.observations.to_string(),
            run.error.clone().unwrap_or_default(),
        ]
    })?;
    Ok(Exit::DONE)
}
