use super::Context;
use crate::apply::status;
use crate::error::{Exit, Result};

/// List the credentials, with where each came from and where it may go, but never its value
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let headings = ["name", "credential", "source", "sent to"];
    context.out.list(status::credentials(&project, &applied)?, headings, |item| {
        [item.name.clone(), item.summary(), item.source.clone().unwrap_or_else(|| "-".into()), item.destination.clone()]
    })?;
    Ok(Exit::DONE)
}
