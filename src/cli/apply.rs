use std::io::{self, IsTerminal, Write};

use super::output::{note, print_status, print_styled_note};
use super::style::Palette;
use super::{Context, plan};
use crate::apply::{self, Options, Plan, Proposal};
use crate::error::{Cause, Error, Exit, Result};
use crate::integrations::prune;
use crate::vault::adopt::find_former_state;

/// Make muse.toml take effect, and store the credentials that it refers to
///
/// It is all or nothing, and asks before it widens anything. Only the commands of credentials touch the network.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Don't ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    plan: plan::Args,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.find_project_to_apply()?;
    let options: Options = args.plan.into();
    let proposal = Proposal::read(&project)?;
    let mut plan = Plan::preview_changes(&project, &proposal, &options)?;
    plan.check_blockers()?;
    if plan.first && find_former_state(&project, None).is_ok() {
        note(
            "note: this project seems to have moved; `muse state adopt` brings its credentials and observations along",
        );
    }
    let needs_confirmation = plan.widens_access() && !args.yes;
    if needs_confirmation {
        // On the stream that carries the question, so that nobody agrees to what a redirection hid.
        print_styled_note(plan::lines(&plan).join("\n"), Palette::paint_plan_line);
        if options.prune {
            prune::list_orphans(&project, &proposal.config)?
                .iter()
                .for_each(|orphan| note(plan::format_orphan(orphan, true)));
        }
        confirm("Each line that starts with `!` allows more than before. Apply?", "this apply widens what is allowed")?;
    }
    let had_key = project.home.key.path().is_none_or(|path| path.exists());
    let shown_steps = plan.credentials.clone();
    let applied = apply::commit_plan(&project, &proposal, &options, &mut plan)?;
    if !had_key {
        note(format_args!("Made the master key {}. Back it up: nothing else opens the vault.", project.home.key));
    }
    // After a crash here, the next apply finishes the job.
    let pruned = apply::propagate_changes(&project, &applied, &plan)
        .and_then(|()| if options.prune { prune::delete_orphans(&project) } else { Ok(Vec::new()) })
        .map_err(|error| Error { message: format!("the config was applied, but {error}"), ..error })?;
    if !needs_confirmation || plan.credentials != shown_steps || context.out.json || !io::stdout().is_terminal() {
        plan::print(&plan, &context.out)?;
    }
    plan::print_orphans(&pruned, true, &context.out)?;
    print_status(if plan.is_empty() && pruned.is_empty() { "Nothing to change." } else { "Applied." });
    Ok(Exit::DONE)
}

/// Goes on only if a person at a terminal says yes.
pub fn confirm(question: &str, why: &str) -> Result<()> {
    if !io::stdin().is_terminal() {
        return Err(Error::usage(format!("{why}, and there is no terminal to ask on; nothing was changed"))
            .help("if you have read it and agree, run the command again with `--yes`"));
    }
    let mut answer = String::new();
    write!(io::stderr(), "{question} [y/N] ")
        .and_then(|()| io::stdin().read_line(&mut answer))
        .cause(|| "can't ask")?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::failed("nothing was changed")),
    }
}
