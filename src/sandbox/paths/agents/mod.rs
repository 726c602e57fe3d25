//! Gives coding agents the user's settings, instructions and skills, without the credentials among them.

mod copier;
mod document;
mod install;
mod masking;
mod plan;
mod references;
mod settings;
mod setup;

pub use install::install_agent_files;
pub use plan::{list_login_ports, plan_agents};
pub use setup::AgentSetup;
