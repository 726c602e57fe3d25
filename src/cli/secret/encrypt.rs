use serde_json::json;

use super::Context;
use super::input::{SlotName, read_secret};
use crate::apply::Proposal;
use crate::cli::key::Recipients;
use crate::cli::output::note;
use crate::enrollment;
use crate::error::{Exit, Result};

/// Print an `enc:` value for muse.toml that is safe to commit
///
/// It opens with your key and those of the recipients, and only for the destination that muse.toml now gives the name.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    slot: SlotName,
    #[command(flatten)]
    recipients: Recipients,
    /// Encrypt the secret that muse already has for this name, in place of a new one
    #[arg(long)]
    stored: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let name = args.slot.get_name()?;
    let project = context.project()?;
    let proposal = Proposal::without_secrets(&project)?;
    let slot = proposal.find_slot(name)?;
    let recipients = args.recipients.with(&*project.get_or_create_key()?)?;
    let secret = (!args.stored).then(|| read_secret(&slot)).transpose()?;
    let (reference, destination) = enrollment::encrypt_secret(&project, &proposal, &slot, secret, recipients)?;
    note(format_args!("This value is the `credential` of {name}, and can only be sent to {destination}."));
    match context.out.json {
        true => context.out.json_line(&json!({ "name": name, "credential": reference }))?,
        false => context.out.line(reference)?,
    }
    Ok(Exit::DONE)
}
