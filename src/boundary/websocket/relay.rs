//! Relays a WebSocket, scrubbing each of the service's messages as it streams.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use http::Response;
use http::header::SEC_WEBSOCKET_EXTENSIONS;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::messages::{MessageForwarder, close_with_denial};
use crate::boundary::in_flight::InFlight;
use crate::boundary::response::Body;
use crate::boundary::upstream::format_causes;
use crate::protocol::headers;
use crate::secret::{Scrubber, Scrubbing};
use crate::sentinel::{Denial, Outcome};

const FINAL: u8 = 0x80;
const RESERVED: u8 = 0x70;
const CONTROL: u8 = 0x08;
const OPCODE: u8 = 0x0f;
const MASKED: u8 = 0x80;
const MAX_CONTROL_LENGTH: u64 = 125;

/// Passes on a service's 101, and then the frames of both sides. `caller` is `None` if it asked for no upgrade.
pub fn switch_protocols(
    mut response: Response<impl Sized>,
    caller: Option<OnUpgrade>,
    forwarder: Option<Box<MessageForwarder>>,
    in_flight: Arc<InFlight>,
    scrubber: Arc<Scrubber>,
    mut outcome: Outcome,
) -> Result<Response<Body>, Denial> {
    outcome.status = Some(response.status().as_u16());
    let is_readable =
        headers::is_websocket(response.headers()) && !response.headers().contains_key(SEC_WEBSOCKET_EXTENSIONS);
    let Some(caller) = caller.filter(|_| is_readable) else {
        let reason = "the service switched to a protocol that can't be scrubbed";
        outcome.finish(Some(reason.into()));
        return Err(Denial::from_invalid_response(reason));
    };
    let service = hyper::upgrade::on(&mut response);
    let (mut head, _) = response.into_parts();
    head.extensions.clear();
    outcome.scrubbed = headers::sanitize_response(&mut head.headers, &scrubber);
    headers::mark_websocket(&mut head.headers);
    tokio::spawn(async move {
        let ended = in_flight.run_relay(relay_frames(caller, service, forwarder, &in_flight, &mut outcome)).await;
        outcome.finish(ended.err().map(|cause| scrubber.scrub_text(format_causes(&cause))));
    });
    Ok(Response::from_parts(head, Body::default()))
}

async fn relay_frames(
    caller: OnUpgrade,
    service: OnUpgrade,
    forwarder: Option<Box<MessageForwarder>>,
    in_flight: &InFlight,
    outcome: &mut Outcome,
) -> io::Result<()> {
    let (caller, service) = tokio::try_join!(caller, service).map_err(io::Error::other)?;
    let (mut from_caller, mut to_caller) = tokio::io::split(TokioIo::new(caller));
    let (from_service, mut to_service) = tokio::io::split(TokioIo::new(service));
    let from_service = BufReader::with_capacity(32 * 1024, from_service);
    let forward = async {
        match &forwarder {
            Some(forwarder) => forwarder.forward_messages(&mut from_caller, &mut to_service).await,
            None => tokio::io::copy(&mut from_caller, &mut to_service).await.map(|_| None),
        }
    };
    let denial = tokio::select! {
        sent = forward => sent?,
        received = scrub_frames(from_service, &mut to_caller, in_flight, outcome) => return received,
    };
    let Some(denial) = denial else { return Ok(()) };
    close_with_denial(to_caller, &denial).await
}

/// A frame that arrives in chunks goes on as fragments, so that a message of any size takes constant memory.
async fn scrub_frames(
    mut service: impl AsyncBufRead + Unpin,
    mut caller: impl AsyncWrite + Unpin,
    in_flight: &InFlight,
    outcome: &mut Outcome,
) -> io::Result<()> {
    let mut message = Scrubbing::default();
    // Only a message's first fragment says whether it is text or binary.
    let mut unsent_opcode = 0;
    while service.fill_buf().await.is_ok_and(|waiting| !waiting.is_empty()) {
        let (first, mut left) = read_header(&mut service).await?;
        outcome.bytes += left;
        if first & CONTROL != 0 {
            let mut payload = vec![0; left as usize];
            service.read_exact(&mut payload).await?;
            outcome.scrubbed += in_flight.authorization.get_scrubber().scrub(&mut payload);
            write_frame(&mut caller, first, &payload).await?;
            continue;
        }
        unsent_opcode |= first & OPCODE;
        loop {
            let chunk = read_chunk(&mut service, left).await?;
            left -= chunk.len() as u64;
            let is_final = left == 0 && first & FINAL != 0;
            let scrubber = &in_flight.authorization.get_scrubber();
            let (safe, secret_count) = message.scrub_chunk(scrubber, chunk, is_final);
            outcome.scrubbed += secret_count;
            if is_final || !safe.is_empty() {
                let first = std::mem::take(&mut unsent_opcode) | if is_final { FINAL } else { 0 };
                write_frame(&mut caller, first, &safe).await?;
            }
            if left == 0 {
                break;
            }
        }
    }
    caller.shutdown().await
}

/// The frame's first byte and the length of its payload.
async fn read_header(service: &mut (impl AsyncBufRead + Unpin)) -> io::Result<(u8, u64)> {
    let [first, second] = service.read_u16().await?.to_be_bytes();
    let length = match second & !MASKED {
        126 => service.read_u16().await?.into(),
        127 => service.read_u64().await?,
        short => short.into(),
    };
    let is_oversized = length > if first & CONTROL != 0 { MAX_CONTROL_LENGTH } else { i64::MAX as u64 };
    if first & RESERVED != 0 || second & MASKED != 0 || is_oversized {
        return Err(io::Error::other("the service sent a WebSocket frame that can't be scrubbed"));
    }
    Ok((first, length))
}

async fn read_chunk(service: &mut (impl AsyncBufRead + Unpin), at_most: u64) -> io::Result<Bytes> {
    if at_most == 0 {
        return Ok(Bytes::new());
    }
    let waiting = service.fill_buf().await?;
    if waiting.is_empty() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let chunk = Bytes::copy_from_slice(&waiting[..at_most.min(waiting.len() as u64) as usize]);
    service.consume(chunk.len());
    Ok(chunk)
}

async fn write_frame(caller: &mut (impl AsyncWrite + Unpin), first: u8, payload: &[u8]) -> io::Result<()> {
    let length = match (u8::try_from(payload.len()), u16::try_from(payload.len())) {
        (Ok(short @ ..126), _) => vec![short],
        (_, Ok(medium)) => [&[126], &medium.to_be_bytes()[..]].concat(),
        _ => [&[127], &(payload.len() as u64).to_be_bytes()[..]].concat(),
    };
    caller.write_all(&[&[first], &length[..], payload].concat()).await?;
    caller.flush().await
}
