use super::Context;
use crate::boundary::Options;
use crate::error::{Exit, Result};
use crate::session::{Session, mcp};

/// Serve the agent's tools over MCP, on standard input and output
///
/// The tools are observations, and as far as they are applied: request, repository_read and read_metrics.
/// Inside `muse exec` it is part of that session. Outside it is a session of its own, and confines nobody.
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    match mcp::find_session_on_path().filter(|_| !context.in_session()) {
        Some(client) => mcp::serve_stdio(client?)?,
        None => {
            let session = Session::join_or_start(Options::default(), || context.applied())?;
            mcp::serve_stdio(session.client.clone())?;
        }
    }
    Ok(Exit::DONE)
}
