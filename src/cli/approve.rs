use serde_json::json;

use super::Context;
use super::grant::LifetimeFlags;
use crate::apply::approve_always;
use crate::error::{Exit, Result};
use crate::sentinel::consent::ConsentAdmin;
use crate::text::visible;

/// Let a waiting request through
///
/// By itself it covers that exact request, once, within an hour. With --scope or --ttl it also covers other requests
/// for the same operation, whatever their query and body.
#[derive(clap::Args)]
pub struct Args {
    /// From `muse approvals`
    id: String,
    #[command(flatten)]
    lifetime: LifetimeFlags,
    /// Also add the narrowest rule that covers it to muse.toml, and apply only that
    #[arg(long, conflicts_with_all = ["scope", "ttl"])]
    always: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    if args.always {
        let rules: Vec<_> = approve_always(&ConsentAdmin::new(&context.project()?), &args.id)?
            .iter()
            .map(ToString::to_string)
            .collect();
        match context.out.json {
            true => context.out.json_line(&json!({ "id": args.id, "state": "approved", "rules": rules }))?,
            false => context.out.line(format_args!("approved {} always: {}", args.id, rules.join(", ")))?,
        }
        return Ok(Exit::DONE);
    }
    let lifetime = args.lifetime.to_lifetime()?;
    let (approval, grants) = ConsentAdmin::new(&context.project()?).approve_request(&args.id, lifetime)?;
    if context.out.json {
        context.out.json_line(&json!({ "id": approval.id, "state": "approved", "grants": grants }))?;
        return Ok(Exit::DONE);
    }
    let summary = visible(&approval.request.summary);
    context.out.line(format_args!("approved {} {lifetime}: {}: {summary}", approval.id, approval.connector))?;
    for grant in grants {
        context.out.line(format_args!("grant {}: {}", grant.id, visible(&grant.describe_coverage())))?;
    }
    Ok(Exit::DONE)
}
