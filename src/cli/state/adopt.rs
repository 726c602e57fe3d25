use std::path::PathBuf;

use crate::audit;
use crate::cli::Context;
use crate::cli::apply::confirm;
use crate::cli::context::absolute;
use crate::cli::output::{note, print_status};
use crate::error::Result;
use crate::vault::adopt::{adopt_state, find_former_state, would_displace_vault};

/// Take over the state that this project left behind when its folder moved
#[derive(clap::Args)]
pub struct Args {
    /// Where the project was, or its state folder [default: the missing project with this same muse.toml]
    #[arg(value_name = "OLD_FOLDER")]
    from: Option<PathBuf>,
    /// Don't ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let project = context.project()?;
    let former = find_former_state(&project, args.from.as_deref().map(absolute).transpose()?.as_deref())?;
    let was = former.config_file.display();
    if !args.yes && !former.is_orphan() {
        confirm(
            &format!("{was} still exists. Take its state away?"),
            &format!("{was} still exists and would lose its state"),
        )?;
    }
    if !args.yes && would_displace_vault(&project, &former) {
        confirm("This project has state of its own. Set that aside?", "this project has state of its own")?;
    }
    if let Some(aside) = adopt_state(&project, &former)? {
        note(format_args!("What was here is now in {}.", aside.display()));
    }
    audit::record_command_event(&project, &project.load_state()?, "adopt", "", &format!("from {was}"))?;
    print_status(format_args!("Adopted the state of {was}."));
    Ok(())
}
