use std::env;

use super::Context;
use super::output::print_status;
use crate::catalog::Catalog;
use crate::config::{build_starter_tables, create_starter_file, find_registries};
use crate::error::{Exit, Result};
use crate::fs::get_parent_directory;
use crate::text::visible;
use crate::vault::WritableDirectories;

/// Start a muse.toml in this directory
///
/// It lists the package registries that the project's lockfiles and your package managers' settings name.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  muse init claude github\n  muse init slack folder")]
pub struct Args {
    /// What to put in it: connectors such as `github` or `http`, integrations such as `folder`, or coding agents such as `claude`
    #[arg(value_name = "KIND")]
    kinds: Vec<String>,
    /// Print only their tables, to add to a file that you have
    #[arg(long, requires = "kinds")]
    print: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let tables = build_starter_tables(&Catalog::load_built_in(), args.kinds)?;
    if args.print {
        return context.out.line(tables.trim_end()).map(|()| Exit::DONE);
    }
    let path = context.new_config_path()?;
    let root = get_parent_directory(&path);
    let search_path =
        WritableDirectories::new(root, Vec::new()).filter_search_path(&env::var_os("PATH").unwrap_or_default());
    let registries = find_registries(root, &search_path);
    create_starter_file(&path, &tables, &registries)?;
    for (host, source) in &registries {
        print_status(visible(&format!("Listed {host} in `[egress] read`, from {source}.")));
    }
    print_status(format_args!("Wrote {}. Edit it, then run `muse apply{}`.", path.display(), context.get_scope_flag()));
    Ok(Exit::DONE)
}
