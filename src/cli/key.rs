use std::path::{Path, PathBuf};

use serde_json::json;

use super::Context;
use super::apply::confirm;
use super::context::absolute;
use super::output::{note, report};
use crate::error::{Error, Exit, Result};
use crate::vault::rotate::{self, ReencryptionReport};
use crate::vault::{Home, Key, KeySource, KnownState, Recipient, read_recipients_file};

/// Show or replace the master key, which opens the vault of every project
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the key's public half, which a teammate passes to `--recipient`
    Show {
        /// Print the secret half instead, to put in a password manager or in MUSE_AGE_KEY
        #[arg(long)]
        secret: bool,
    },
    /// Make a new key, and encrypt every vault to it
    ///
    /// The old key stays behind it in the file, to open older exports and `enc:` values, until `muse key prune`.
    Rotate {
        /// Write the new key here, and leave the old one where it is. MUSE_AGE_KEY and its command need this
        #[arg(long, value_name = "FILE")]
        to: Option<PathBuf>,
    },
    /// Delete the old keys that `muse key rotate` kept
    Prune {
        /// Don't ask
        #[arg(long, short)]
        yes: bool,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let home = context.home()?;
    let current = context.project_if_any()?.and_then(|project| KnownState::at(&project.state_dir));
    let has_vault = current.is_some();
    let states = home.list_states_including(current);
    match args.command {
        Command::Show { secret } => {
            let key = if has_vault { home.load_key()? } else { home.key_or_new()? };
            print_key(context, &home, &key, secret)
        }
        Command::Rotate { to } => {
            let file = resolve_key_file(
                &home,
                to.as_deref().or(home.key.path()),
                "name a file for the new key with `--to FILE`",
            )?;
            let outcome = rotate::rotate_key(&home, &file, &states)?;
            note(format_args!("The new key is in {}. Back it up.", file.display()));
            if let KeySource::Command(_) = home.key {
                note("Until MUSE_AGE_KEY_COMMAND prints that file's contents, muse can't open these vaults.");
            } else if to.is_some() {
                note("Until MUSE_AGE_KEY or MUSE_AGE_KEY_FILE gives that key, muse can't open these vaults.");
            }
            report_reencryption(&outcome)
        }
        Command::Prune { yes } => {
            let file =
                resolve_key_file(&home, home.key.path(), "keep only the first identity in that variable or keyring")?;
            if !yes {
                note("Exports and `enc:` values made with an old key, and vaults kept elsewhere, will no longer open.");
                confirm("Delete the old keys?", "this deletes keys")?;
            }
            report_reencryption(&rotate::prune_keys(&home, &file, &states)?)
        }
    }
}

fn print_key(context: &Context, home: &Home, key: &Key, secret: bool) -> Result<Exit> {
    let (field, text) = match secret {
        true => ("secret", key.current_text().expose().to_owned()),
        false => ("recipient", key.recipient().to_string()),
    };
    if context.out.json {
        context
            .out
            .json_line(&json!({ field: text, "source": home.key.to_string(), "old_keys": key.retired_count() }))?;
    } else {
        note(format_args!("The master key is in {}.", home.key));
        context.out.line(text)?;
    }
    Ok(Exit::DONE)
}

/// Follows symlinks, so that the file is replaced and not a symlink to it.
fn resolve_key_file(home: &Home, path: Option<&Path>, otherwise: &str) -> Result<PathBuf> {
    absolute(
        path.ok_or_else(|| {
            Error::usage(format!("the key is in {}, which muse can't change", home.key)).help(otherwise)
        })?,
    )
}

fn report_reencryption(outcome: &ReencryptionReport) -> Result<Exit> {
    note(format_args!("Vaults encrypted to the newest key: {}.", outcome.vault_count));
    outcome.failures.iter().for_each(report);
    if outcome.failures.is_empty() {
        return Ok(Exit::DONE);
    }
    Err(Error::failed("some vaults are as they were, and the old keys stay").help("mend them, then run this again"))
}

/// Who can open something, besides the user.
#[derive(clap::Args)]
pub struct Recipients {
    /// Encrypt for this public key too, as `muse key show` prints it
    #[arg(long, short, value_name = "KEY")]
    recipient: Vec<String>,
    /// Encrypt for the public keys in this file too, one a line
    #[arg(long, short = 'R', value_name = "FILE")]
    recipients_file: Vec<PathBuf>,
}

impl Recipients {
    /// An argument that isn't a recipient is never quoted: it may be the secret half.
    pub fn with(&self, own: &Key) -> Result<Vec<Recipient>> {
        let mut recipients = vec![own.recipient()];
        for text in &self.recipient {
            recipients.push(text.parse().map_err(|why| Error::usage("can't use this `--recipient`").help(why))?);
        }
        for file in &self.recipients_file {
            recipients.extend(read_recipients_file(file)?);
        }
        Ok(recipients)
    }
}
