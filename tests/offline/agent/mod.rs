//! Webhooks, consumers, and what an agent may ask of its session.

mod capabilities;
mod consumers;
mod faults;
mod low_trust;
pub mod mcp;
mod observations;
mod payloads;
mod serve;
mod webhooks;

use crate::support::fixtures::agent::*;
