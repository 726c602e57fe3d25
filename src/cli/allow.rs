use serde_json::json;

use super::Context;
use super::apply::confirm;
use super::output::{note, print_status, print_styled_note};
use super::plan;
use super::style::Palette;
use crate::apply::{AllowOutcome, allow_entries};
use crate::config::{AllowEntry, AllowList};
use crate::error::{Exit, Result};
use crate::session::exec::list_suggestions;
use crate::vault::Project;

const EXAMPLES: &str = "Examples:
  muse allow
  muse allow docs.example.org '*.example.net' 'files.example.com/public/**'
  muse allow --tunnel db.example.com:5432
  muse allow --connector github 'POST /repos/acme/app/issues'";

/// Let the agent reach a host from now on
///
/// It adds entries to muse.toml and applies only those, also to running sessions. Any other edit stays unapplied.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Entries for `[egress] read` [default: offer what the last run lacked]
    #[arg(value_name = "HOST")]
    entries: Vec<String>,
    /// Add them to `[egress] tunnel`, as HOST:PORT. A tunnel is not inspected
    #[arg(long, requires = "entries")]
    tunnel: bool,
    /// Add them, as patterns, to this connector's `allow`
    #[arg(long, value_name = "NAME", requires = "entries", conflicts_with = "tunnel")]
    connector: Option<String>,
    /// Add what is offered without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let list =
        args.connector.map_or(if args.tunnel { AllowList::Tunnel } else { AllowList::Read }, AllowList::Connector);
    let entries = match args.entries.is_empty() {
        true => offer_suggestions(&project, args.yes)?,
        false => args.entries.iter().map(|text| AllowEntry::from_argument(list.clone(), text)).collect(),
    };
    if entries.is_empty() {
        print_status("The last run lacked no host. To add one, run `muse allow HOST`.");
        return Ok(Exit::DONE);
    }
    let outcome = allow_entries(&project, &entries)?;
    for entry in &outcome.added {
        match context.out.json {
            true => context.out.json_line(&json!({ "key": entry.format_key(), "to": entry.text }))?,
            false => context.out.print_styled_line(format_entry(entry), Palette::paint_plan_line)?,
        }
    }
    print_outcome(&outcome);
    Ok(Exit::DONE)
}

/// The agent chose these entries, so a person confirms them.
fn offer_suggestions(project: &Project, is_confirmed: bool) -> Result<Vec<AllowEntry>> {
    let entries = list_suggestions(project)?;
    if !entries.is_empty() && !is_confirmed {
        entries.iter().for_each(|entry| print_styled_note(format_entry(entry), Palette::paint_plan_line));
        confirm("Allow these from now on?", "this widens what is allowed")?;
    }
    Ok(entries)
}

fn format_entry(entry: &AllowEntry) -> String {
    plan::line(true, format_args!("+ {entry}"))
}

fn print_outcome(outcome: &AllowOutcome) {
    print_status(if outcome.added.is_empty() { "That was allowed already." } else { "Applied." });
    if outcome.has_pending_edits {
        note("note: the file's other edits were not applied; see `muse plan`");
    }
}
