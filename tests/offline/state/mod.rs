//! `muse.toml`, the vault, and the state that lasts.

mod apply;
mod binding;
mod commands;
mod config;
mod crashes;
mod faults;
mod fixture;
mod full_disk;
mod include;
mod keys;
mod moving;
mod organisation;
pub mod releases;
mod secrets;
mod transfer;
mod upgrades;
mod user_config;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::fixtures::state::*;
use crate::support::{CommandOutput, TestEnvironment};

fn run_muse_in(env: &TestEnvironment, folder: &Path, args: &[&str]) -> CommandOutput {
    let mut command = env.build_muse_command(args);
    command.current_dir(folder);
    CommandOutput::from_command(command, "")
}

fn read_file_tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let contents = |path: PathBuf| match path.is_dir() {
        true => read_file_tree(&path),
        false => [(path.clone(), fs::read(path).unwrap())].into(),
    };
    paths.flat_map(contents).collect()
}
