//! `muse serve`: receives webhooks and polls periodically, until SIGTERM or SIGINT.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::scheduler::{self, Outcome, PollRequest, StartSession};
use super::webhook::{Routes, accept_connections};
use crate::boundary::{Boundary, Options};
use crate::error::{Cause, Error, Result};
use crate::store;
use crate::vault::{AppliedState, Project};

const POLL_INTERVAL: Duration = Duration::from_secs(60);
/// How soon a new apply is polled.
const RELOAD_INTERVAL: Duration = Duration::from_secs(1);
/// A poll that is aborted after this keeps what it has committed, and resumes from there next time.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);
const BACKLOG: u32 = 1024;

pub struct Server<Guard> {
    pub address: SocketAddr,
    /// Like `muse poll`, each poll that makes requests is a session of its own.
    pub start_session: StartSession<Guard>,
    pub report_outcome: fn(&Outcome),
    /// Receives muse's own failures.
    pub report_error: fn(&Error),
}

impl<Guard: 'static> Server<Guard> {
    /// Blocks until a signal arrives and the deliveries in progress have finished.
    pub fn run_until_signal(
        self,
        project: Project,
        applied: AppliedState,
        on_listening: impl FnOnce(SocketAddr, &AppliedState) -> Result<()>,
    ) -> Result<()> {
        // A store that can't be opened should fail now, and not at the first delivery.
        store::open_inbound_store(&project.state_dir)?;
        let boundary = Boundary::new(project, applied, Options::default())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cause(|| "can't start")?;
        let result = runtime.block_on(Arc::new(self).serve_requests(boundary, on_listening));
        runtime.shutdown_background();
        result
    }

    async fn serve_requests(
        self: Arc<Self>,
        boundary: Arc<Boundary>,
        on_listening: impl FnOnce(SocketAddr, &AppliedState) -> Result<()>,
    ) -> Result<()> {
        let mut terminate = signal(SignalKind::terminate()).cause(|| "can't handle signals")?;
        let mut interrupt = signal(SignalKind::interrupt()).cause(|| "can't handle signals")?;
        let listener = bind_listener(self.address).map_err(|cause| describe_bind_error(self.address, &cause))?;
        on_listening(listener.local_addr().cause(|| "can't listen")?, &boundary.get_cached_snapshot().applied)?;
        let mut polls = JoinSet::new();
        let shutdown = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
                () = self.schedule_polls(&boundary, &mut polls) => {}
            }
        };
        accept_connections(listener, Arc::new(Routes::new(boundary.clone(), self.report_error)), shutdown).await;
        let _ = timeout(SHUTDOWN_TIMEOUT, polls.join_all()).await;
        Ok(())
    }

    /// A poll doesn't wait for the previous one, so a slow source delays no other.
    async fn schedule_polls(self: &Arc<Self>, boundary: &Arc<Boundary>, polls: &mut JoinSet<()>) {
        let (mut next_poll, mut polled_stamp) = (Instant::now(), None);
        loop {
            let stamp = boundary.project.read_stamp().ok();
            let is_due = Instant::now() >= next_poll;
            if is_due {
                next_poll = Instant::now() + POLL_INTERVAL;
            }
            if is_due || stamp != polled_stamp {
                polled_stamp = stamp;
                let (server, boundary) = (self.clone(), boundary.clone());
                polls.spawn_blocking(move || match server.poll_due_integrations(&boundary) {
                    Ok(outcomes) => outcomes.iter().for_each(server.report_outcome),
                    Err(error) => (server.report_error)(&error),
                });
            }
            while polls.try_join_next().is_some() {}
            sleep(RELOAD_INTERVAL.min(next_poll - Instant::now())).await;
        }
    }

    fn poll_due_integrations(&self, boundary: &Boundary) -> Result<Vec<Outcome>> {
        let applied = &boundary.load_snapshot()?.applied;
        scheduler::poll_integrations(&boundary.project, applied, &PollRequest::default(), self.start_session, |_, _| {})
    }
}

fn bind_listener(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

fn describe_bind_error(address: SocketAddr, cause: &io::Error) -> Error {
    Error::failed(format!("can't listen on {address}: {cause}")).help(match cause.kind() {
        ErrorKind::AddrInUse => "stop what is listening there, or choose another port with `--listen PORT`",
        _ => "give `--listen` an address of this machine and a port above 1023",
    })
}
