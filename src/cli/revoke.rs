use serde_json::json;

use super::Context;
use super::output::print_status;
use crate::error::{Exit, Result};
use crate::sentinel::consent::ConsentAdmin;

/// Take back grants, and approvals that haven't been used
///
/// Running sessions lose them at once, and requests in flight that used them are aborted.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Args {
    /// A connector, or one id from `muse grants`
    #[arg(group = "which")]
    name: Option<String>,
    /// Those of every connector
    #[arg(long, group = "which")]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let revoked = ConsentAdmin::new(&project).revoke_consent(args.name.as_deref())?;
    if revoked.is_empty() {
        print_status("there was nothing to revoke");
    }
    for id in revoked {
        if context.out.json {
            context.out.json_line(&json!({ "id": id, "state": "revoked" }))?;
        } else {
            context.out.line(format_args!("revoked {id}"))?;
        }
    }
    Ok(Exit::DONE)
}
