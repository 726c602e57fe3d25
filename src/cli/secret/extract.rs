use std::path::PathBuf;

use super::Context;
use crate::cli::apply::confirm;
use crate::cli::output::note;
use crate::enrollment::Extraction;
use crate::error::{Exit, Result};

/// Remove stored credentials from a .env file, and keep everything else in it
///
/// Under `muse exec` the agent then gets surrogates in environment variables of the same names. In .npmrc, and inside a
/// longer value, a credential becomes ${VARIABLE}. A file that contains nothing but a credential is deleted.
#[derive(clap::Args)]
pub struct Args {
    /// A file that contains stored credentials
    file: PathBuf,
    /// Don't ask for confirmation
    #[arg(long)]
    yes: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let extraction = Extraction::prepare(&applied, &args.file)?;
    let name = &extraction.quoted_path;
    let Some(rewrite) = &extraction.rewrite else {
        note(format_args!("{name} contains no stored credential; nothing was changed"));
        return Ok(Exit::DONE);
    };
    note(format_args!("{name}:\n  {}", rewrite.descriptions.join("\n  ")));
    if !args.yes {
        note("programs that run outside `muse exec` will no longer find these credentials in the file");
        confirm("Change the file?", "this changes the file")?;
    }
    let link_count = extraction.commit_rewrite(rewrite, &project, &applied)?;
    note("Extracted. The credentials stay in the vault.");
    if link_count > 1 {
        note("warning: the file had other hard links, which still contain the credentials");
    }
    Ok(Exit::DONE)
}
