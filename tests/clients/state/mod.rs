//! The vault and the config schema, read by `age` and a JSON Schema validator, and real secret managers.

mod config;
mod keys;
mod secrets;
mod sources;
mod transfer;

use std::fs;
use std::path::Path;

use crate::support::TestEnvironment;
use crate::support::fixtures::state::*;

/// Runs the stock `age` or `age-keygen`.
fn run_age_program(env: &TestEnvironment, program: &str, args: &[&dyn AsRef<std::ffi::OsStr>]) -> std::process::Output {
    env.build_command(crate::tools::install_conda_packages(&["age=1.3"]).join(program)).args(args).output().unwrap()
}
