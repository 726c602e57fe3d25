use super::Context;
use super::output::{note, print_status};
use crate::apply::status::credentials;
use crate::client::Client;
use crate::error::{Exit, Result};
use crate::session::capabilities::Status;

/// Show the applied connectors and the health of each integration
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let status = match Client::of_session()? {
        Some(session) => Status::ask(&session)?,
        None => {
            let (project, applied) = context.applied()?;
            for stale in credentials(&project, &applied)?.iter().filter(|credential| credential.source_changed) {
                note(format_args!("note: the secret file of {} has changed; `muse apply` stores it", stale.name));
            }
            Status::of(&project, &applied)?
        }
    };
    if context.out.json {
        return context.out.json_line(&status).map(|()| Exit::DONE);
    }
    let Status { connectors, integrations } = status;
    let rows = connectors.iter().map(|it| {
        let (read, write) = (it.read.as_str().into(), it.write.as_str().into());
        [
            it.credential.name.clone(),
            it.kind.clone(),
            it.credential.summary(),
            read,
            write,
            it.credential.destination.clone(),
        ]
    });
    context.out.table(["connector", "kind", "credential", "read", "write", "sent to"], rows)?;
    match (connectors.is_empty(), integrations.is_empty()) {
        (true, true) => print_status("No connector or integration is applied."),
        (false, false) => context.out.line("")?,
        _ => {}
    }
    let rows = integrations.into_iter().map(|it| {
        let last_run = it.last_run.map_or("-".into(), |time| format!("{time:.0}"));
        let (items, observations) = (it.items.to_string(), it.observations.to_string());
        [it.name, it.kind, it.health.as_str().into(), last_run, items, observations, it.last_error.unwrap_or_default()]
    });
    context.out.table(["integration", "kind", "health", "last run", "items", "observations", "last error"], rows)?;
    Ok(Exit::DONE)
}
