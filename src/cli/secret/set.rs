use super::Context;
use super::input::{SlotName, read_secret};
use crate::cli::enroll::EnrollFlags;
use crate::enrollment::parse_secret;
use crate::error::{Exit, Result};

/// Store a credential for an applied connector or integration
///
/// It is a key or token alone, or the JSON of an OAuth token. If the service doesn't accept it, the previous one stays.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    slot: SlotName,
    #[command(flatten)]
    enroll_flags: EnrollFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let name = args.slot.get_name()?;
    let (project, applied) = context.applied()?;
    let slot = applied.find_slot(name)?;
    slot.check_ownership()?;
    let credential = parse_secret(&read_secret(&slot)?, &slot)?;
    args.enroll_flags.enroll_and_print(context, &project, &applied, &[(slot, credential)]).map(|()| Exit::DONE)
}
