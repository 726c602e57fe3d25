//! Approvals, grants, rate limits and the audit log, through the real binary.

mod allow;
mod asking;
mod audit;
mod audit_retention;
mod connections;
mod grants;
mod hosts;
mod limits;
mod output;
mod pushes;
mod rules;
mod sessions;
mod starter;
mod streams;
mod tampering;
mod terminal;
mod watcher;

use crate::support::fixtures::approvals::*;
