use super::Context;
use super::output::print_status;
use crate::error::{Exit, Result};
use crate::integrations::folder;
use crate::store;

/// Show what became of each file in a watched folder
#[derive(clap::Args)]
pub struct Args {
    /// The folder integration
    name: String,
    /// Show only the files with this status
    #[arg(long, value_parser = ["ingested", "duplicate", "rejected", "failed", "waiting"])]
    status: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let mut documents =
        folder::list_documents(&*store::open_inbound_store(&project.state_dir)?, &applied.config, &args.name)?;
    if documents.is_empty() && !context.out.json {
        print_status(format_args!("no files are recorded; `muse poll {} --force` looks for some", args.name));
    }
    documents.retain(|document| args.status.as_ref().is_none_or(|status| *status == document.status));
    context.out.list(documents, ["path", "status", "fingerprint", "reason"], |document| {
        let fingerprint = document.fingerprint.iter().flat_map(|hex| hex.chars().take(12)).collect();
        [document.path.clone(), document.status.clone(), fingerprint, document.reason.clone().unwrap_or_default()]
    })?;
    Ok(Exit::DONE)
}
