use std::fmt::Display;

use serde_json::json;

use super::Context;
use super::output::{Output, note, print_status};
use super::style::Palette;
use crate::apply::{Action, Options, Plan, Proposal, Step};
use crate::error::{Exit, Result};
use crate::integrations::prune::{self, OrphanedIntegration};
use crate::text::visible;

/// Show what `muse apply` would change
///
/// A line that starts with `!` gives the agent, a source or a host more than it had.
#[derive(clap::Args)]
pub struct Args {
    /// Let this stored credential go to its new destination
    #[arg(long, value_name = "NAME")]
    rebind: Vec<String>,
    /// Delete the credentials and observations of what has left the file
    #[arg(long)]
    prune: bool,
}

impl From<Args> for Options {
    fn from(Args { rebind, prune }: Args) -> Self {
        Self { rebind, prune }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.find_project_to_apply()?;
    let (proposal, options) = (Proposal::read(&project)?, Options::from(args));
    let plan = Plan::preview_changes(&project, &proposal, &options)?;
    print(&plan, &context.out)?;
    let orphans = prune::list_orphans(&project, &proposal.config)?;
    print_orphans(&orphans, options.prune, &context.out)?;
    if plan.check_blockers().is_err() {
        note("`muse apply` won't go on while a credential is blocked.");
    } else if plan.is_empty() && (orphans.is_empty() || !options.prune) {
        print_status("Nothing to change.");
    }
    Ok(Exit::DONE)
}

pub fn print_orphans(orphans: &[OrphanedIntegration], pruned: bool, out: &Output) -> Result<()> {
    orphans.iter().try_for_each(|orphan| match out.json {
        true => out.json_line(&json!({
            "type": "integration",
            "name": orphan.name,
            "action": if pruned { Action::Pruned } else { Action::Unused },
            "observations": orphan.observations,
        })),
        false => out.line(format_orphan(orphan, pruned)),
    })
}

pub fn format_orphan(orphan: &OrphanedIntegration, pruned: bool) -> String {
    let fate = if pruned { "pruned" } else { "kept until `muse apply --prune`" };
    line(false, format_args!("{}: its observations ({}) and history are {fate}", orphan.name, orphan.observations))
}

pub fn print(plan: &Plan, out: &Output) -> Result<()> {
    if out.json {
        let changes = plan.changes.iter().map(|change| ("config", json!(change)));
        let steps = plan.credentials.iter().map(|step| ("credential", json!(step)));
        let restrictions = plan.restrictions.iter().map(|restriction| ("restriction", json!(restriction)));
        return out.json_lines(changes.chain(steps).chain(restrictions).map(|(sort, mut item)| {
            item["type"] = sort.into();
            Ok(item)
        }));
    }
    lines(plan).iter().try_for_each(|line| out.print_styled_line(line, Palette::paint_plan_line))
}

/// It is one line whatever the file holds, so that no value can pass for a line of the plan.
pub fn line(widens: bool, text: impl Display) -> String {
    format!("{} {}", if widens { '!' } else { ' ' }, visible(&text.to_string()))
}

pub fn lines(plan: &Plan) -> Vec<String> {
    let mut lines: Vec<_> = plan.changes.iter().map(|change| line(change.widens, change)).collect();
    for step in &plan.credentials {
        lines.push(line(step.widens || step.action == Action::Blocked, headline(step)));
        lines.extend([&step.reason, &step.next].into_iter().flatten().map(|text| line(false, format!("    {text}"))));
    }
    // Last, next to the question, where no number of harmless changes can push them off the screen.
    lines[..plan.changes.len()].sort_by_key(|line| line.starts_with('!'));
    let restrictions =
        plan.restrictions.iter().map(|it| line(false, format!("{}: {} {}", it.key, it.layer, it.effect)));
    restrictions.chain(lines).collect()
}

fn headline(step: &Step) -> String {
    let Step { name, destination, .. } = step;
    let action = step.action.as_str();
    match (step.action, &step.source) {
        (Action::Unused | Action::Pruned | Action::NotEnrolled | Action::NotNeeded, _) => format!("{name}: {action}"),
        (_, Some(source)) => format!("{name}: {action}, from {source}, sent to {destination}"),
        (_, None) => format!("{name}: {action}, sent to {destination}"),
    }
}
