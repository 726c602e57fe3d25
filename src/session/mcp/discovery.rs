//! Finds the enclosing session when the MCP host has cleared the environment.

use std::{env, fs};

use crate::client::Client;
use crate::error::Result;

/// MCP hosts pass few environment variables to their servers. `PATH` is one, so `exec` leaves a file at its end.
pub fn find_session_on_path() -> Option<Result<Client>> {
    let path = env::var_os("PATH")?;
    let directories = env::split_paths(&path).filter(|directory| directory.is_absolute());
    let text = directories.filter_map(|directory| fs::read_to_string(directory.join("muse-session")).ok()).last()?;
    text.split_once(' ').map(|(address, token)| Client::at(address, token))
}
