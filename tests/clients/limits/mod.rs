//! The limits in docs/limits.md that need Node.js or a fake clock.

mod body_budget;
mod boundary;
mod connections;
mod files;
mod oauth;
mod sources;

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::RunningProcess;
use crate::support::fixtures::limits::*;
use crate::support::wire::{start_raw_server, write_until_closed};
use crate::support::{MockResponse, MockServer, TestEnvironment, build_http_connector, wait_until};
