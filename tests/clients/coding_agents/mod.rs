//! Real coding agents, in a terminal under `muse exec`, against model servers on loopback.

pub mod fixture;
mod logins;
pub mod model;
mod sessions;
mod terminal;
