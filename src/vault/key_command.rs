//! `MUSE_AGE_KEY_COMMAND`: the master key from a program, such as a keyring's client.

use std::path::PathBuf;
use std::sync::Mutex;

use super::command::CheckedCommand;
use super::writable::WritableDirectories;
use crate::credential::provider::CommandLine;
use crate::error::{Error, Result};
use crate::process::Interaction;
use crate::secret::Secret;
use crate::sync::lock;

pub const KEY_COMMAND_VARIABLE: &str = "MUSE_AGE_KEY_COMMAND";

pub struct KeyCommand {
    line: CommandLine,
    writable: WritableDirectories,
    /// The command runs once for each process, since it may prompt.
    output: Mutex<Option<Secret>>,
}

impl KeyCommand {
    /// `writable_directories` are those that are known without opening a vault.
    pub fn parse(text: &str, writable_directories: Vec<PathBuf>) -> Result<Self> {
        if text.contains("AGE-SECRET-KEY-") {
            return Err(Error::usage(format!("{KEY_COMMAND_VARIABLE} holds a key, not a command"))
                .help("set MUSE_AGE_KEY instead"));
        }
        let line =
            text.parse().map_err(|why| Error::usage(format!("{KEY_COMMAND_VARIABLE} is not valid")).help(why))?;
        let working_directory = std::env::current_dir().unwrap_or_else(|_| "/".into());
        let writable = WritableDirectories::new(&working_directory, writable_directories);
        Ok(Self { line, writable, output: Mutex::default() })
    }

    pub(super) fn get_words(&self) -> &[String] {
        self.line.get_words()
    }

    pub(super) fn get_output(&self) -> Result<Secret> {
        let mut output = lock(&self.output);
        let text = output.clone().map_or_else(|| self.run_command(Interaction::Allowed), Ok)?;
        Ok(output.insert(text).clone())
    }

    /// After a rotation the keyring holds a newer key. A session may be running by then, so there is no prompt.
    pub(super) fn refresh_output(&self) -> Result<()> {
        *lock(&self.output) = Some(self.run_command(Interaction::Forbidden)?);
        Ok(())
    }

    fn run_command(&self, interaction: Interaction) -> Result<Secret> {
        let command = CheckedCommand::check_words(self.get_words(), None, &self.writable)
            .map_err(|rejection| rejection.to_error(KEY_COMMAND_VARIABLE))?;
        command.read_output(interaction).map_err(|failure| {
            Error::failed(format!("{KEY_COMMAND_VARIABLE} ({}) {failure}", self.line))
                .help("it must print an age identity; unlock the keyring, or correct the command")
        })
    }
}
