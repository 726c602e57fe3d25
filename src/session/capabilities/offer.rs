//! Which capabilities a session has.

use serde::{Deserialize, Serialize};

use super::operation::Operation;
use crate::boundary::Caller;
use crate::error::Result;

/// What the applied config gives the agent.
#[derive(Serialize, Deserialize)]
pub struct Offered;

/// The names that each capability takes.
#[derive(Serialize, Deserialize)]
pub struct Offer {
    pub connectors: Vec<String>,
    pub repositories: Vec<String>,
    pub metrics: Vec<String>,
}

impl Operation for Offered {
    const NAME: &str = "capabilities";
    type Output = Offer;

    fn answer(self, caller: &Caller) -> Result<Offer> {
        let config = &caller.get_boundary().load_snapshot()?.applied.config;
        let of_kind = |kind| {
            let offered =
                config.integrations.iter().filter(|(_, source)| source.get_kind_name() == kind && source.is_enabled());
            offered.map(|(name, _)| name.clone()).collect()
        };
        let connectors = config.connectors.keys().cloned().collect();
        Ok(Offer { connectors, repositories: of_kind("git"), metrics: of_kind("prometheus") })
    }
}
