//! The status of connectors and integrations.

use serde::{Deserialize, Serialize};

use crate::apply::status::{ConnectorStatus, connectors};
use crate::boundary::Boundary;
use crate::client::Client;
use crate::config::Trust;
use crate::error::Result;
use crate::integrations::health;
use crate::store;
use crate::vault::{AppliedState, Project};

/// What `muse status` shows.
#[derive(Serialize, Deserialize)]
pub struct Status {
    pub connectors: Vec<ConnectorStatus>,
    pub integrations: Vec<health::Status>,
}

impl Status {
    pub(super) const NAME: &str = "status";

    pub fn of(project: &Project, applied: &AppliedState) -> Result<Self> {
        let integrations = health::list_statuses(&*store::open_inbound_store(&project.state_dir)?, &applied.config)?;
        Ok(Self { connectors: connectors(project, applied)?, integrations })
    }

    pub fn ask(client: &Client) -> Result<Self> {
        client.ask(Self::NAME, &())
    }

    /// An error can quote its source, and low-trust text must not reach a session unnoticed.
    pub(super) fn for_session(boundary: &Boundary) -> Result<Self> {
        let applied = &boundary.load_snapshot()?.applied;
        let mut status = Self::of(&boundary.project, applied)?;
        for health::Status { name, last_error, .. } in &mut status.integrations {
            if last_error.is_some() && applied.config.integrations[name].get_trust() == Trust::Low {
                *last_error =
                    Some("it failed or left something out; `muse status` says why outside the session".into());
            }
        }
        Ok(status)
    }
}
