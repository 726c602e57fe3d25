//! Checks of the installation.

mod checks;
mod clients;
mod layers;
mod probe_project;
mod report;
mod server;

pub use checks::run_checks;
pub use layers::check_layers;
pub use report::{CheckResult, CheckStatus, Report};
