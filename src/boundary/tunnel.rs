//! A connection whose bytes aren't inspected: authorize → audit → connect → copy.

use std::io;
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::io::InspectReader;

use super::in_flight::InFlight;
use super::pipeline::Pipeline;
use super::snapshot::Snapshot;
use super::upstream::Stream;
use crate::sentinel::{self, Denial, Outcome};
use crate::url::Host;

const TUNNEL_BUFFER: usize = 32 * 1024;

pub struct Tunnel {
    service: Stream,
    outcome: Outcome,
    in_flight: Arc<InFlight>,
}

impl Tunnel {
    pub async fn open(pipeline: &Pipeline, snapshot: &Snapshot, host: &Host, port: u16) -> Result<Self, Denial> {
        let (recorder, scrubber) = (&pipeline.sentinel.recorder, snapshot.get_scrubber());
        let report_denial = |denial| pipeline.denials.report_denial(scrubber, denial);
        let (authorized, authorization) = sentinel::authorize_tunnel(&snapshot.policy, host, port)
            .map_err(|denied| report_denial(recorder.record_denial(&denied)))?;
        let (audited, mut outcome) = sentinel::record_request(recorder, authorized).await?;
        let service = snapshot.upstream.open_tunnel(audited, scrubber).await.map_err(report_denial);
        let service = service.inspect_err(|failure| outcome.finish(Some(failure.reason.clone())))?;
        Ok(Self { service, outcome, in_flight: pipeline.monitor.register_request(authorization) })
    }

    pub async fn copy_bytes(mut self, mut client: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let mut service = InspectReader::new(&mut self.service, |chunk| self.outcome.bytes += chunk.len() as u64);
        let copy = tokio::io::copy_bidirectional_with_sizes(&mut client, &mut service, TUNNEL_BUFFER, TUNNEL_BUFFER);
        let copied = self.in_flight.run_relay(copy).await;
        self.outcome.finish(copied.as_ref().err().map(ToString::to_string));
        copied.map(drop)
    }
}

/// Tunnels a client that is connected already.
pub async fn tunnel_connection(
    pipeline: &Pipeline,
    host: &Host,
    port: u16,
    client: impl AsyncRead + AsyncWrite + Unpin,
) -> io::Result<()> {
    let snapshot = pipeline.snapshots.load_current().map_err(io::Error::other)?;
    let tunnel = Tunnel::open(pipeline, &snapshot, host, port).await;
    tunnel.map_err(|denial| io::Error::other(denial.reason))?.copy_bytes(client).await
}
