use serde_json::json;

use super::Context;
use super::output::print_status;
use crate::error::{Exit, Result};
use crate::sentinel::consent::ConsentAdmin;
use crate::text::visible;

/// Refuse a waiting request
///
/// For ten minutes the same request is refused without asking you again.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Args {
    /// From `muse approvals`
    #[arg(group = "which", value_name = "ID")]
    ids: Vec<String>,
    /// Every waiting request
    #[arg(long, group = "which")]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let admin = ConsentAdmin::new(&project);
    let ids = if args.all {
        admin.list_pending_approvals()?.into_iter().map(|approval| approval.id).collect()
    } else {
        args.ids
    };
    if ids.is_empty() {
        print_status("no request is waiting");
    }
    for id in ids {
        let approval = admin.deny_request(&id)?;
        if context.out.json {
            context.out.json_line(&json!({ "id": approval.id, "state": "denied" }))?;
        } else {
            let summary = visible(&approval.request.summary);
            context.out.line(format_args!("denied {}: {}: {summary}", approval.id, approval.connector))?;
        }
    }
    Ok(Exit::DONE)
}
