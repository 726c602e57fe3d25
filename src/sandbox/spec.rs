//! The input of every back end.

use std::ffi::OsString;

use super::environment::Environment;
use super::info::SandboxInfo;
use super::network::Network;
use super::paths::Layout;
use crate::error::Result;

/// What to run, and what it may reach.
pub struct Spec<'a> {
    pub command: &'a [OsString],
    pub environment: &'a Environment,
    pub layout: &'a Layout,
    pub network: &'a Network,
    /// Adds the session's files and environment variables, once their paths are known.
    pub populate_environment: &'a dyn Fn(&SandboxInfo, &mut Environment) -> Result<()>,
    /// Returns a file's contents with surrogates, or asterisks, in place of the stored secrets.
    pub substitute_secrets: &'a dyn Fn(&[u8]) -> Vec<u8>,
    /// Runs in the watchdog if muse is killed, once every process in the sandbox has ended.
    pub clean_up: &'a dyn Fn(),
}
