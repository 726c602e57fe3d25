//! `muse exec`: one command in a sandbox, behind its own boundary.

mod chromium;
mod environment;
mod isolation;
mod java;
mod last_run;
mod plan;
mod run;
mod summary;

pub use last_run::list_suggestions;
pub use plan::get_agent_home;
pub use run::{ExecRequest, execute_request};
