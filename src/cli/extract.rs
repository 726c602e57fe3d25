use super::Context;
use crate::error::{Exit, Result};
use crate::extract;

/// Print the text of the PDF on standard input, under limits of memory and time
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    context.out.data(extract::extract_from_stdin()?.as_bytes())?;
    Ok(Exit::DONE)
}
