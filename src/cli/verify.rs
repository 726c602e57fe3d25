use super::Context;
use super::output::{note, print_status};
use super::verify_tools::print_tools;
use crate::enrollment::{self, VerifyRow};
use crate::error::{Exit, Result};

/// Ask each service whether it accepts its stored credential
///
/// The check is one cheap read through the boundary, so it is audited like any other request. For an MCP server
/// it lists the tools, and suggests a `reads` line from their hints.
#[derive(clap::Args)]
pub struct Args {
    /// The connectors [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let rows = enrollment::verify_stored_credentials(project, &applied, &args.names)?;
    if rows.is_empty() {
        print_status("nothing that is applied takes a credential");
    }
    context.out.list(&rows, ["name", "result", "detail"], |row| {
        [row.name.clone(), row.result.into(), row.account.clone().or(row.reason.clone()).unwrap_or_default()]
    })?;
    for (name, review) in rows.iter().filter_map(|row| Some((&row.name, row.review.as_ref()?))) {
        print_tools(&context.out, name, review)?;
    }
    let failed: Vec<_> = rows.iter().filter(|row| row.is_failure).collect();
    for VerifyRow { name, result, reason, next, .. } in &failed {
        note(format_args!("error: {name}: {}", reason.as_deref().unwrap_or(result)));
        next.iter().for_each(|next| note(format_args!(" help: {next}")));
    }
    Ok(if failed.is_empty() { Exit::DONE } else { Exit::FAILED })
}
