use clap_complete::Shell;

use super::Context;
use crate::error::{Exit, Result};

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    // Into memory first, since clap_complete panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut (context.build_command)(), "muse", &mut script);
    context.out.data(&script)?;
    Ok(Exit::DONE)
}
