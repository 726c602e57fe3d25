use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Context;
use super::output::note;
use crate::config::Period;
use crate::error::{Exit, Result};
use crate::pattern::Pattern;
use crate::protocol::Class;
use crate::sentinel::consent::{ConsentAdmin, CreatedGrant, Lifetime};
use crate::store::consent::Scope;

/// Approve requests before they are made
///
/// A grant answers for you where muse would ask. It never beats a deny rule.
#[derive(clap::Args)]
pub struct Args {
    /// The connector
    name: String,
    /// Which of its requests
    #[arg(value_parser = PossibleValuesParser::new(["read", "write"]).map(parse_class))]
    class: Class,
    #[command(flatten)]
    lifetime: LifetimeFlags,
    /// Only what matches, as in 'chat.postMessage channel=C0123' or 'POST /repos/acme/app/issues'
    #[arg(long, value_name = "PATTERN")]
    only: Option<Pattern>,
}

#[derive(clap::Args)]
pub struct LifetimeFlags {
    /// For one request, one session, or until revoked [default: once, unless --ttl is given]
    #[arg(long, value_parser = PossibleValuesParser::new(Scope::ALL.map(Scope::as_str)).map(parse_scope))]
    scope: Option<Scope>,
    /// For any number of requests in this time, as in 30m or 1h; with --scope, for no longer than this
    #[arg(long, value_name = "TIME")]
    ttl: Option<Period>,
}

impl LifetimeFlags {
    pub fn to_lifetime(&self) -> Result<Lifetime> {
        Lifetime::new(self.scope, self.ttl.map(|period| period.0))
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let lifetime = args.lifetime.to_lifetime()?;
    let (project, applied) = context.applied()?;
    let CreatedGrant { grant, is_class_denied } =
        ConsentAdmin::new(&project).create_grant(&applied, &args.name, args.class, args.only, lifetime)?;
    if context.out.json {
        context.out.json_line(&grant)?;
    } else {
        context.out.line(format_args!(
            "granted {} {lifetime}: {}: {}",
            grant.id,
            grant.connector,
            grant.describe_coverage()
        ))?;
    }
    if is_class_denied {
        note(format_args!("note: {} has `{} = \"deny\"`, which a grant doesn't beat", grant.connector, grant.class));
    }
    Ok(Exit::DONE)
}

fn parse_class(name: String) -> Class {
    if name == "read" { Class::Read } else { Class::Write }
}

fn parse_scope(name: String) -> Scope {
    Scope::from_name(&name).unwrap_or(Scope::Once)
}
