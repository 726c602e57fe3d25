//! Tests of the real binary with pinned third-party clients and servers, which `tools` installs on first use.

mod agent;
mod approvals;
mod aws;
mod boundary;
mod clock;
mod coding_agents;
mod connectors;
mod integrations;
mod kubernetes;
mod limits;
mod manual;
mod mcp;
mod oauth;
mod sandbox;
mod state;
// Public, so that what only the other program uses is not reported as dead code.
#[path = "../support/mod.rs"]
pub mod support;
mod tools;
