use std::fs::File;
use std::io::{self, BufReader, IsTerminal};
use std::path::{Path, PathBuf};

use crate::apply::transfer::Import;
use crate::cli::apply::confirm;
use crate::cli::output::{print_status, print_styled_note};
use crate::cli::style::Palette;
use crate::cli::{Context, plan};
use crate::error::{Error, Result};
use crate::store;

/// Replace this project's state with an export
///
/// Every grant and approval is dropped. It asks before it replaces a vault or observations.
#[derive(clap::Args)]
pub struct Args {
    /// What `muse state export` wrote [default: standard input]
    file: Option<PathBuf>,
    /// Leave the vault alone, whatever the file holds. For a cache that others can write
    #[arg(long)]
    no_secrets: bool,
    /// Don't ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let project = context.project()?;
    let current = project.load_optional_state()?;
    let mut import = match args.file.filter(|file| file != Path::new("-")) {
        Some(path) => {
            let file = File::open(&path).map_err(|cause| {
                Error::usage(format!("can't read {}: {cause}", path.display()))
                    .help("name a file that `muse state export` wrote")
            })?;
            Import::read(&project, BufReader::new(file))?
        }
        None if io::stdin().is_terminal() => {
            return Err(
                Error::usage("there is nothing to import").help("name a file, as in `muse state import backup.age`")
            );
        }
        None => Import::read(&project, io::stdin().lock())?,
    };
    import.applied.take_if(|_| args.no_secrets);
    let has_observations = || {
        Ok(store::open_existing_inbound_store(&project.state_dir)?.map_or(Ok(0), |it| it.get_last_observation_id())?
            > 0)
    };
    if !args.yes
        && let Some(why) = import.find_confirmation_reason(current.is_some(), has_observations)?
    {
        let changes = import.changes(&current.unwrap_or_else(|| project.create_empty_state()))?;
        changes
            .iter()
            .for_each(|change| print_styled_note(plan::line(change.widens, change), Palette::paint_plan_line));
        confirm(&format!("Note that {why}. Import it?"), why)?;
    }
    let detail = import.commit(&project)?;
    print_status(format_args!("Imported {detail}."));
    Ok(())
}
