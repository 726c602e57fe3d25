use std::io::{self, BufWriter, IsTerminal};
use std::path::{Path, PathBuf};

use crate::apply::transfer::{Contents, Export, resolve_export_path};
use crate::cli::Context;
use crate::cli::key::Recipients;
use crate::cli::output::{print_status, stdout_error};
use crate::error::{Error, Result};

/// Write the vault and the database to one encrypted file
///
/// Polls and sessions can go on meanwhile. Grants, approvals and the audit log stay behind.
#[derive(clap::Args)]
pub struct Args {
    /// Where to write it [default: standard output]
    file: Option<PathBuf>,
    /// Only cursors, ledgers and observations, for a CI cache
    #[arg(long)]
    no_secrets: bool,
    /// Don't encrypt it, for a runner that has no lasting key
    #[arg(long, requires = "no_secrets", conflicts_with = "Recipients")]
    plain: bool,
    #[command(flatten)]
    recipients: Recipients,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let project = context.project()?;
    let file = args.file.filter(|file| file != Path::new("-"));
    let file = file.map(|file| resolve_export_path(&project, &file)).transpose()?;
    if file.is_none() && io::stdout().is_terminal() {
        return Err(Error::usage("an export is not text").help("name a file, as in `muse state export backup.age`"));
    }
    project.read_stamp()?;
    let recipients = args.recipients.with(&*project.get_key()?)?;
    let contents = match (args.plain, args.no_secrets) {
        (true, _) => Contents::Plain,
        (false, true) => Contents::NoSecrets(recipients),
        (false, false) => Contents::Everything(recipients),
    };
    let export = Export::take(&project, contents)?;
    let Some(file) = file else { return export.write(BufWriter::new(io::stdout().lock())).map_err(stdout_error) };
    export.write_file(&file)?;
    print_status(format_args!("Exported to {}.", file.display()));
    Ok(())
}
