use super::{encrypt, extract, import, list, remove, set};
use crate::cli::Context;
use crate::error::{Exit, Result};

/// Enrol, extract, encrypt, list and remove credentials
///
/// A value comes from standard input or a prompt, never from the command line, where other programs could read it.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Set(set::Args),
    Import(import::Args),
    Extract(extract::Args),
    Encrypt(encrypt::Args),
    List(list::Args),
    Remove(remove::Args),
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.command {
        Command::Set(args) => set::run(args, context),
        Command::Import(args) => import::run(args, context),
        Command::Extract(args) => extract::run(args, context),
        Command::Encrypt(args) => encrypt::run(args, context),
        Command::List(args) => list::run(args, context),
        Command::Remove(args) => remove::run(args, context),
    }
}
