//! Webhooks, MCP and the automation examples, with third-party clients, checkers and fake clocks.

mod examples;
mod faults;
pub mod mcp;
mod serve;
mod webhooks;

use crate::support::fixtures::agent::*;
