use super::Context;
use crate::doctor::{CheckResult, check_layers, run_checks};
use crate::error::{Exit, Result};
use crate::sandbox::IsolationLevel;

/// Say which sandbox this machine gets, and try each HTTP client in it
///
/// Everything runs in a throwaway project, against a server on loopback that wants a credential which the client
/// never holds. The exit status is 1 if nothing can confine a command here, or if a client fails.
#[derive(clap::Args)]
pub struct Args {
    /// Try the clients at this level [default: the one that `muse exec` would choose]
    #[arg(long, value_name = "LEVEL")]
    isolation: Option<IsolationLevel>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    // Inside a session this would describe the sandbox, not the machine.
    let user = context.find_user_project()?;
    let layer_results = check_layers(context.project_if_any()?.as_ref(), user.as_ref());
    let mut report = run_checks(args.isolation)?;
    report.results.extend(layer_results);
    let format_row = |it: &&CheckResult| [it.check.clone(), it.status.to_string(), it.detail.clone()];
    context.out.list(&report.results, ["check", "status", "detail"], format_row)?;
    report.get_exit_code()
}
