use super::Context;
use crate::cli::output::note;
use crate::enrollment;
use crate::error::{Exit, Result};

/// Delete a credential from the vault
///
/// It stays valid at its service until you revoke it there.
#[derive(clap::Args)]
pub struct Args {
    /// A name from `muse secret list`
    name: String,
}

pub fn run(Args { name }: Args, context: &Context) -> Result<Exit> {
    let slot = enrollment::remove_credential(&context.project()?, &name)?;
    note(format_args!("{name}: removed"));
    if let Some(reference) = slot.and_then(|slot| slot.reference) {
        note(format_args!("note: the next `muse apply` stores it again from {}", reference.get_label()));
    }
    Ok(Exit::DONE)
}
