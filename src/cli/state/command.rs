use serde::Serialize;
use serde_json::json;

use super::{adopt, export, import, reset};
use crate::cli::Context;
use crate::error::{Exit, Result};

/// Find, move, back up and restore this project's state
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the folder that holds the vault, the database and the audit log
    Path,
    /// List the projects that have state in the default place
    List,
    Adopt(adopt::Args),
    Export(export::Args),
    Import(import::Args),
    /// Go on with an empty database after the old one was lost
    ///
    /// Credentials stay. Observations, grants, consumers' places and the memory of webhook deliveries start afresh.
    Reset,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.command {
        Command::Path => print_path(context),
        Command::List => list_states(context),
        Command::Adopt(args) => adopt::run(args, context),
        Command::Export(args) => export::run(args, context),
        Command::Import(args) => import::run(args, context),
        Command::Reset => reset::run(context),
    }
    .map(|()| Exit::DONE)
}

fn print_path(context: &Context) -> Result<()> {
    let path = context.project()?.state_dir;
    match context.out.json {
        true => context.out.json_line(&json!({ "path": path.to_string_lossy() })),
        false => context.out.line(path.display()),
    }
}

fn list_states(context: &Context) -> Result<()> {
    #[derive(Serialize)]
    struct Listed {
        config: String,
        /// `present`, or `missing` once the project has been moved or deleted.
        project: &'static str,
        path: String,
    }
    let listed = context.home()?.list_states().into_iter().map(|state| Listed {
        config: state.config_file.display().to_string(),
        project: if state.is_orphan() { "missing" } else { "present" },
        path: state.state_dir.display().to_string(),
    });
    context
        .out
        .list(listed, ["config", "project", "state"], |it| [it.config.clone(), it.project.into(), it.path.clone()])
}
