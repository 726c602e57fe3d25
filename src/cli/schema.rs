use super::Context;
use crate::catalog::Catalog;
use crate::config::{build_organisation_schema, build_schema};
use crate::error::{Exit, Result};

/// Print the JSON schema of muse.toml, for editors and validators
#[derive(clap::Args)]
pub struct Args {
    /// Print that of the organisation policy instead
    #[arg(long)]
    organisation: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let schema = if args.organisation { build_organisation_schema } else { build_schema }(&Catalog::load_built_in());
    match context.out.json {
        true => context.out.json_line(&schema)?,
        false => context.out.line(format_args!("{schema:#}"))?,
    }
    Ok(Exit::DONE)
}
