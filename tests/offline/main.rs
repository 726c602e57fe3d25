//! Tests of the real binary against mock servers on loopback.
//!
//! They download nothing, and need only Rust, git, curl, Python 3 and util-linux. A test that needs another program
//! belongs in `tests/clients`, which has the installer.

mod agent;
mod approvals;
mod architecture;
mod boundary;
mod connectors;
mod integrations;
mod limits;
mod manual;
mod mcp;
mod oauth;
mod sandbox;
mod schemes;
mod snapshots;
mod state;
// Public, so that what only the other program uses is not reported as dead code.
#[path = "../support/mod.rs"]
pub mod support;
