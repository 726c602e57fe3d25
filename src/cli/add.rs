use super::Context;
use super::output::print_status;
use crate::catalog::Catalog;
use crate::config::{ConfigEditor, build_starter_tables};
use crate::connector::validate_config;
use crate::error::{Error, Exit, Result};

/// Add connectors, integrations or coding agents to muse.toml
///
/// Your comments and values stay as they are. Nothing takes effect until `muse apply`.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  muse add github slack\n  muse add codex folder")]
pub struct Args {
    /// What `muse init` takes, such as `github`, `folder` or `claude`
    #[arg(value_name = "KIND", required = true)]
    kinds: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let catalog = Catalog::load_built_in();
    let tables = build_starter_tables(&catalog, args.kinds)?;
    let path = context.config_file()?.path;
    let mut editor = ConfigEditor::open(&path)?;
    if !editor.add_tables(&tables)? {
        print_status(format_args!("{} has those tables already.", path.display()));
        return Ok(Exit::DONE);
    }
    validate_config(&catalog, &editor.build_file())
        .map_err(|error| Error { message: format!("with those tables, {error}; nothing was changed"), ..error })?;
    editor.save_file()?;
    print_status(format_args!("Added to {}. Edit it, then run `muse apply`.", path.display()));
    Ok(Exit::DONE)
}
