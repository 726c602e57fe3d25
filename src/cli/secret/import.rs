use std::path::PathBuf;

use super::Context;
use crate::cli::enroll::EnrollFlags;
use crate::cli::output::note;
use crate::enrollment::Import;
use crate::error::{Exit, Result};

/// Move a credential out of a plaintext file and into the vault
///
/// A file of nothing but the credential, such as token.json, is deleted. One of settings, such as config.json, loses
/// its secret and keeps all else. Either happens only once the credential is checked and safely stored.
#[derive(clap::Args)]
pub struct Args {
    /// A connector or an integration, or several that share the file
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// The secret alone, or JSON that holds it
    file: PathBuf,
    #[command(flatten)]
    enroll_flags: EnrollFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let import = Import::prepare(&project, &applied, &args.names, &args.file)?;
    args.enroll_flags.enroll_and_print(context, &project, &applied, &import.credentials)?;
    let other_link_count = import.remove_plaintext()?;
    let action = if import.keeps_file() { "took the secret out of" } else { "deleted" };
    note(format_args!("{action} {}", import.path.display()));
    if other_link_count > 0 {
        note("warning: the file had other hard links, and they still hold the secret");
    }
    Ok(Exit::DONE)
}
