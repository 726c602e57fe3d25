//! The built-in kinds, called with curl, git and `muse run`.

mod apis;
mod catalog;
mod conditions;
mod config;
mod edges;
mod files;
mod git;
mod github;
mod http;
mod kind_files;
mod kubernetes;
mod model_providers;
mod operations;
mod slack;

use crate::support::fixtures::connectors::*;
