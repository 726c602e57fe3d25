//! Runs every `sh` block of the manual in a terminal.

mod reader;
mod scenes;

use crate::support::fixtures::manual::*;
