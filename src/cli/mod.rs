//! The command line. Each command's file holds its arguments, whose doc comments are its help.

mod connectors;
mod context;
mod dispatch;
mod enroll;
mod help;
mod output;
mod request;
mod style;

mod ack;
mod add;
mod allow;
mod apply;
mod approvals;
mod approve;
mod audit;
mod completions;
mod deny;
mod doctor;
mod documents;
mod exec;
mod explain;
mod extract;
mod grant;
mod grants;
mod history;
mod init;
mod key;
mod login;
mod mcp;
mod metrics;
mod observations;
mod plan;
mod poll;
mod repo;
mod revoke;
mod run;
mod schema;
mod secret;
mod serve;
mod state;
mod status;
mod validate;
mod verify;

use context::Context;
pub use dispatch::{Cli, main};
