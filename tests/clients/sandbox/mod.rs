//! Third-party clients and package managers under `muse exec`.

mod clients;
mod levels;
mod ordinary_work;
mod projects;
mod toolchains;

use crate::support::fixtures::sandbox::*;
use crate::support::{MockResponse, MockServer, TestEnvironment};
