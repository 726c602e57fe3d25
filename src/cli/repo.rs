use super::Context;
use super::output::print_status;
use crate::boundary::Options;
use crate::error::{Exit, Result};
use crate::session::Session;
use crate::session::capabilities::Operation;
use crate::session::capabilities::sources::{Cochanges, ReadFile};

const TABLE_ROWS: usize = 20;

/// Read a git integration's mirror
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print one file as it was at one commit
    Read {
        /// The git integration
        name: String,
        /// HEAD, the followed branch, a tag or a commit's hash
        #[arg(value_name = "REF")]
        revision: String,
        /// From the repository's root
        path: String,
    },
    /// List the files that change together, commonest first
    ///
    /// The table holds the first 20 pairs; --json gives all.
    Cochange {
        /// The git integration
        name: String,
        /// Only the pairs with this file
        path: Option<String>,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let session = Session::join_or_start(Options::default(), || context.applied())?;
    match args.command {
        Command::Read { name, revision, path } => {
            let file = ReadFile { name, revision, path }.ask(&session.client)?;
            if context.out.json {
                context.out.json_line(&file)?
            } else {
                context.out.data(&file.content.into_bytes()?)?
            }
        }
        Command::Cochange { name, path } => {
            let limit = (!context.out.json).then_some(TABLE_ROWS);
            let pairs = Cochanges { name, path, limit }.ask(&session.client)?;
            if pairs.is_empty() && !context.out.json {
                print_status("no commit that was polled changed such a pair");
            }
            context.out.list(pairs, ["commits", "path", "other"], |pair| {
                [pair.count.to_string(), pair.path.clone(), pair.other.clone()]
            })?;
        }
    }
    Ok(Exit::DONE)
}
