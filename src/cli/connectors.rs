use std::path::PathBuf;

use super::Context;
use crate::catalog::{Catalog, list_kind_summaries};
use crate::config::build_kind_schema;
use crate::error::{Exit, Result};
use crate::openapi::draft_kind_file;

/// List the built-in kinds of connector, or draft one from an OpenAPI description
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the built-in kinds
    List,
    /// Print a built-in kind's file, which is also a start for one of your own
    Show { kind: String },
    /// Print a kind file drafted from an OpenAPI 2, 3.0 or 3.1 description, in JSON or YAML
    Import { spec: PathBuf },
    /// Print the JSON schema of a kind file
    Schema,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let catalog = Catalog::load_built_in();
    match args.command {
        Command::List => {
            context.out.list(list_kind_summaries(&catalog), ["kind", "service", "base url"], |summary| {
                let base_url = summary.base_url.as_deref().unwrap_or("(set base_url)");
                [summary.kind.clone(), summary.title.clone(), base_url.to_owned()]
            })?
        }
        Command::Show { kind } => context.out.data(catalog.get_kind_text(&kind)?.as_bytes())?,
        Command::Import { spec } => context.out.line(draft_kind_file(&spec)?)?,
        Command::Schema => context.out.line(format_args!("{:#}", build_kind_schema()))?,
    }
    Ok(Exit::DONE)
}
