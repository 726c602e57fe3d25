use super::card::{self, Extent};
use super::listing::{list_projects, print_approvals, print_details};
use super::watch::Watcher;
use crate::cli::Context;
use crate::cli::output::{note, print_status, report};
use crate::error::{Error, Exit, Result};
use crate::sentinel::consent::ConsentAdmin;
use crate::store::consent::Approval;

/// Show the requests that are waiting for you
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  muse approvals --watch --all\n  muse approvals 3f9c21ab")]
pub struct Args {
    /// Show this one in full, with its body
    id: Option<String>,
    /// Show each in full, with its body. With an ID, print only the body, byte for byte into a pipe
    #[arg(long)]
    body: bool,
    /// Answer requests as they come, and show denials. Without a terminal, or with --json, print them as they come
    #[arg(short, long, conflicts_with = "id")]
    watch: bool,
    /// Those of every project
    #[arg(long, conflicts_with = "id")]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let extent = if args.body { Extent::Full } else { Extent::Brief };
    match &args.id {
        Some(id) if args.body && !context.out.json => {
            let (approval, body) = ConsentAdmin::new(&context.applied()?.0).get_approval(id)?;
            context.out.data(&body)?;
            card::describe_truncation(&approval, &body).into_iter().for_each(note);
        }
        Some(id) => print_details(context, &ConsentAdmin::new(&context.applied()?.0), id, false)?,
        None if args.watch => Watcher::new(context, args.all, extent).watch_queues()?,
        None => return print_queues(context, args.all, extent),
    }
    Ok(Exit::DONE)
}

fn print_queues(context: &Context, is_global: bool, extent: Extent) -> Result<Exit> {
    let (mut queues, mut exit) = (Vec::new(), Exit::DONE);
    for admin in list_projects(context, is_global)?.iter().map(ConsentAdmin::new) {
        match admin.list_pending_approvals() {
            Ok(pending) => queues.push((admin, pending)),
            Err(error) if is_global => {
                exit = error.exit;
                report(&Error { message: format!("{}: {error}", admin.project.root.display()), ..error });
            }
            Err(error) => return Err(error),
        }
    }
    let rows: Vec<_> = queues.iter().flat_map(|(admin, pending)| pending.iter().map(move |it| (admin, it))).collect();
    print_approvals(context, &rows, extent, is_global)?;
    match rows.first() {
        _ if context.out.json => {}
        Some(_) if is_global => print_status("answer with `muse approvals --watch --all`"),
        Some((_, Approval { id, .. })) => print_status(format_args!(
            "`muse approvals {id}` shows one in full; answer with `muse approve {id}` or `muse deny {id}`"
        )),
        None => print_status("no request is waiting"),
    }
    Ok(exit)
}
