//! Starts a session, or joins the one that this process runs in.

use std::net::TcpListener;
use std::sync::Arc;

use super::capabilities;
use crate::boundary::{Boundary, ListenerKind, Options, Running};
use crate::client::Client;
use crate::error::Result;
use crate::vault::{AppliedState, Project};

/// Starts a boundary's thread, with the capabilities behind its endpoint.
pub fn start_boundary(boundary: Arc<Boundary>, listeners: Vec<(TcpListener, ListenerKind)>) -> Result<Running> {
    Running::start(postpone_signals_during_refresh(boundary), listeners, capabilities::dispatch_operation)
}

fn postpone_signals_during_refresh(boundary: Arc<Boundary>) -> Arc<Boundary> {
    boundary.shield_refreshes(|| Box::new(crate::process::postpone_signals()));
    boundary
}

/// A command's connection to a boundary. Dropping it ends a session that the command started.
pub struct Session {
    pub client: Client,
    owned_boundary: Option<Running>,
}

impl Session {
    /// Joins the session that this process runs in, or else starts one on what `applied` gives.
    pub fn join_or_start(options: Options, applied: impl FnOnce() -> Result<(Project, AppliedState)>) -> Result<Self> {
        match Client::of_session()? {
            Some(client) => Ok(Self { client, owned_boundary: None }),
            None => applied().and_then(|(project, applied)| Self::start_private(project, applied, options)),
        }
    }

    /// Like [`Session::open`], and cheaper, where the command only makes calls to connectors, one at a time.
    pub fn join_or_start_inline(
        options: Options,
        applied: impl FnOnce() -> Result<(Project, AppliedState)>,
    ) -> Result<Self> {
        if let Some(client) = Client::of_session()? {
            return Ok(Self { client, owned_boundary: None });
        }
        let (project, applied) = applied()?;
        let boundary = postpone_signals_during_refresh(Boundary::new(project, applied, options)?);
        let (running, inline) = Running::start_inline(boundary, capabilities::dispatch_operation)?;
        Ok(Self { client: Client::inline(inline), owned_boundary: Some(running) })
    }

    /// Starts a session for this command alone.
    pub fn start_private(project: Project, applied: AppliedState, options: Options) -> Result<Self> {
        let running = start_boundary(Boundary::new(project, applied, options)?, Vec::new())?;
        Ok(Self { client: Client::own(&running.create_caller())?, owned_boundary: Some(running) })
    }

    /// The boundary, unless it is another process's.
    pub fn get_owned_boundary(&self) -> Option<&Running> {
        self.owned_boundary.as_ref()
    }
}
