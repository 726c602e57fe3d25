//! The path policy, which is the same for every back end.

mod agents;
mod builder;
mod commands;
mod dotfiles;
mod git_settings;
mod home;
mod home_files;
mod layout;
mod locked;
mod plan;
mod pointer_ledger;
mod project;
mod toolchains;

pub use agents::list_login_ports;
pub use builder::LayoutBuilder;
pub use git_settings::check_repository_config;
pub use home::{populate_environment, populate_home};
pub use home_files::{NSS_DIRECTORY, update_home_files};
pub use layout::{Access, Layout, Replacement};
pub use plan::{LayoutInputs, SYSTEM_DIRECTORIES, plan_layout};
