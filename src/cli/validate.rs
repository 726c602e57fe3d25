use std::path::PathBuf;

use serde_json::json;

use super::Context;
use super::output::print_status;
use crate::catalog::Catalog;
use crate::connector::{OrganisationLayer, compose_config};
use crate::error::{Exit, Result};

/// Check muse.toml, and report every mistake in it
///
/// It needs no secret, key or state, so it suits a commit hook or CI.
#[derive(clap::Args)]
pub struct Args {
    /// Check this organisation policy instead
    #[arg(long, value_name = "FILE")]
    organisation: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    if let Some(path) = args.organisation {
        OrganisationLayer::load_file(&Catalog::load_built_in(), &path)?;
        print_status(format_args!("{} is valid.", path.display()));
        return Ok(Exit::DONE);
    }
    let file = context.config_file()?;
    let checked = compose_config(&Catalog::load_built_in(), &file, None);
    if context.out.json {
        let mistakes = checked.as_ref().err().into_iter().flat_map(|error| &error.reports).map(|report| {
            let position = report.source_code().and_then(|source| source.read_span(&(0, 0).into(), 0, 0).ok());
            json!({
                "line": position.as_ref().map(|position| position.line() + 1),
                "column": position.as_ref().map(|position| position.column() + 1),
                "message": report.to_string(),
                "help": report.help().map(|help| help.to_string()),
            })
        });
        let mistakes: Vec<_> = mistakes.collect();
        context.out.json_line(
            &json!({ "file": file.path.to_string_lossy(), "valid": checked.is_ok(), "mistakes": mistakes }),
        )?;
    }
    checked?;
    print_status(format_args!("{} is valid.", file.path.display()));
    Ok(Exit::DONE)
}
