use jiff::tz::TimeZone;

use super::Context;
use super::output::print_status;
use crate::error::{Exit, Result};
use crate::sentinel::consent::ConsentAdmin;
use crate::store::consent::{Grant, Scope};

/// List the grants that are in force
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let (project, _) = context.applied()?;
    let grants = ConsentAdmin::new(&project).list_grants()?;
    if grants.is_empty() && !context.out.json {
        print_status("no grant is in force");
    }
    context.out.list(grants, ["id", "connector", "lasts", "covers"], |grant| {
        [grant.id.clone(), grant.connector.clone(), format_lifetime(grant), grant.describe_coverage()]
    })?;
    Ok(Exit::DONE)
}

fn format_lifetime(grant: &Grant) -> String {
    let until = grant.expires.map(|time| TimeZone::system().to_datetime(time).strftime("until %F %T").to_string());
    let scope = match (grant.scope, &grant.session) {
        (Scope::Once, _) => "once".into(),
        (Scope::Session, Some(session)) => format!("session {session}"),
        (Scope::Session, None) => "the first session to use it".into(),
        (Scope::Perpetual, _) => return until.unwrap_or_else(|| "until revoked".into()),
    };
    until.into_iter().fold(scope, |scope, until| format!("{scope}, {until}"))
}
