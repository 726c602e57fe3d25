//! Reads a slot's name and its secret.

use std::io::{self, IsTerminal};

use super::prompt;
use crate::error::{Cause, Error, Result};
use crate::fs::read_bounded_text;
use crate::secret::Secret;
use crate::vault::Slot;
use crate::vault::source::MAX_SECRET_BYTES;

/// The name of a slot. It also takes a value typed after it, which clap would otherwise print in its error.
#[derive(clap::Args)]
pub struct SlotName {
    /// A connector or an integration
    name: String,
    #[arg(hide = true)]
    value: Vec<String>,
}

impl SlotName {
    pub fn get_name(&self) -> Result<&str> {
        if self.value.is_empty() {
            return Ok(&self.name);
        }
        Err(Error::usage("a secret on the command line is visible to other programs, and stays in the shell's history")
            .help("give only the name, then type the secret at the prompt or pipe it in"))
    }
}

/// The text from a prompt that doesn't echo, or from standard input.
pub fn read_secret(slot: &Slot) -> Result<Secret> {
    let text = match io::stdin().is_terminal() {
        true => prompt::ask(&format!("Secret for {}: ", slot.name), MAX_SECRET_BYTES as usize)
            .and_then(|typed| read_bounded_text(&typed[..], MAX_SECRET_BYTES)),
        false => read_bounded_text(io::stdin(), MAX_SECRET_BYTES),
    };
    text.map(Secret::new).cause(|| "can't read the secret")
}
