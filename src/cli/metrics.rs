use serde::Serialize;

use super::Context;
use super::output::{note, print_status};
use crate::boundary::Options;
use crate::error::{Exit, Result};
use crate::integrations::prometheus::Series;
use crate::session::Session;
use crate::session::capabilities::Operation;
use crate::session::capabilities::sources::{LastValues, Metrics, Provenance, ReadMetrics};

/// Run a query on a Prometheus integration
#[derive(clap::Args)]
pub struct Args {
    /// The Prometheus integration
    name: String,
    /// PromQL. Without it, list what the last poll recorded
    #[arg(allow_hyphen_values = true)]
    expr: Option<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    provenance: &'a Provenance,
    #[serde(flatten)]
    series: &'a Series,
    partial: bool,
}

pub fn run(Args { name, expr }: Args, context: &Context) -> Result<Exit> {
    let session = Session::join_or_start(Options::default(), || context.applied())?;
    let Some(expr) = expr else {
        let values = LastValues { name }.ask(&session.client)?;
        if values.is_empty() && !context.out.json {
            print_status("no poll has recorded a value");
        }
        context.out.list(values, ["query", "series", "value", "breach"], |last| {
            let breach = last.breach.clone().unwrap_or_default();
            [last.query.clone(), last.series.selector(), last.series.value.clone(), breach]
        })?;
        return Ok(Exit::DONE);
    };
    let Metrics { provenance, answer } = ReadMetrics { name, expr }.ask(&session.client)?;
    answer.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    if answer.partial {
        note("warning: this is only a part of the result");
    } else if answer.series.is_empty() && !context.out.json {
        print_status("no series matches");
    }
    let lines = answer.series.iter().map(|series| Line { provenance: &provenance, series, partial: answer.partial });
    context.out.list(lines, ["series", "time", "value"], |Line { series, .. }| {
        let time = jiff::Timestamp::from_second(series.time as i64).unwrap_or_default();
        [series.selector(), time.to_string(), series.value.clone()]
    })?;
    Ok(Exit::DONE)
}
