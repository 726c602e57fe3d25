//! The manual's configs, links and generated files match the binary.

mod canary;
mod configs;
mod generated;
mod links;
mod mistakes;

use crate::support::fixtures::manual::*;
use std::fs;
use std::path::{Path, PathBuf};
