//! Forwards the client's messages on an inference WebSocket, each after Sentinel's verdict.
//!
//! A message is buffered whole, since its last fragment may declare a tool.

use std::io;
use std::sync::Arc;

use serde_json::json;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use crate::boundary::body::{BodyBudget, BodyBuffer, RequestBody};
use crate::boundary::denials::DenialCounter;
use crate::boundary::snapshot::SnapshotCache;
use crate::protocol::ScanTarget;
use crate::sentinel::{self, Audited, BodySource, Covered, Denial, Denied, MessageDecision, MessageTemplate, Sentinel};

const FINAL: u8 = 0x80;
const MASKED: u8 = 0x80;
const CONTINUATION: u8 = 0x0;
const TEXT: u8 = 0x1;
const BINARY: u8 = 0x2;
const CLOSE: u8 = 0x8;
const PONG: u8 = 0xa;
const MAX_CONTROL_BYTES: u64 = 125;
const POLICY_VIOLATION: u16 = 1008;

pub struct MessageForwarder {
    pub template: MessageTemplate,
    pub snapshots: Arc<SnapshotCache>,
    pub sentinel: Arc<Sentinel>,
    pub denials: Arc<DenialCounter>,
    pub body_budget: Arc<BodyBudget>,
}

/// A message from the client that may be sent to the service.
struct ClearedMessage(BodyBuffer);

impl ClearedMessage {
    fn from_covered(_proof: Covered, payload: BodyBuffer) -> Self {
        Self(payload)
    }

    fn from_audited(_proof: Audited, payload: BodyBuffer) -> Self {
        Self(payload)
    }
}

struct FrameHeader {
    /// The final flag, the reserved bits and the opcode.
    flags: u8,
    length: u64,
    mask: Option<[u8; 4]>,
}

impl MessageForwarder {
    /// Forwards messages until the client disconnects, or until one is refused.
    pub async fn forward_messages(
        &self,
        client: impl AsyncRead + Unpin,
        mut service: impl AsyncWrite + Unpin,
    ) -> io::Result<Option<Denial>> {
        let mut client = BufReader::with_capacity(32 * 1024, client);
        // The opcode and the payload of the message that is being received.
        let mut partial: Option<(u8, BodyBuffer)> = None;
        while !client.fill_buf().await?.is_empty() {
            let header = FrameHeader::read(&mut client).await?;
            let is_final = header.flags & FINAL != 0;
            let (opcode, mut payload) = match (header.flags & !FINAL, partial.take()) {
                (CONTINUATION, Some(message)) => message,
                (opcode @ (TEXT | BINARY), None) => (opcode, self.create_buffer()),
                (opcode @ CLOSE..=PONG, message) if is_final && header.length <= MAX_CONTROL_BYTES => {
                    partial = message;
                    (opcode, self.create_buffer())
                }
                _ => return Err(io::Error::other("the client sent an invalid WebSocket frame")),
            };
            if let Err(denial) = read_payload(&mut client, &header, &mut payload).await? {
                return Ok(Some(denial));
            }
            if !is_final {
                partial = Some((opcode, payload));
                continue;
            }
            if opcode < CLOSE {
                match Box::pin(self.authorize_message(payload)).await {
                    Ok(ClearedMessage(cleared)) => payload = cleared,
                    Err(denial) => return Ok(Some(denial)),
                }
            }
            write_message(&mut service, opcode, header.mask, payload).await?;
        }
        Ok(None)
    }

    fn create_buffer(&self) -> BodyBuffer {
        BodyBuffer::new(&self.body_budget)
    }

    async fn authorize_message(&self, payload: BodyBuffer) -> Result<ClearedMessage, Denial> {
        let mut body = RequestBody::from_buffer(payload);
        let scan = body.scan_body(ScanTarget::Inference, self.template.get_headers()).await?;
        // Most messages, such as audio chunks, need no `stat` of the vault.
        let snapshot = if scan.is_empty() { self.snapshots.get_cached() } else { self.snapshots.load_current()? };
        let report_denial = |denial| self.denials.report_denial(snapshot.get_scrubber(), denial);
        let deny = |denied: Denied| report_denial(self.sentinel.recorder.record_denial(&denied));
        let decision =
            sentinel::authorize_message(&self.sentinel, &snapshot.policy, &self.template, &mut body, &scan).await;
        let allowed = match decision.map_err(deny)? {
            MessageDecision::Covered(covered) => return Ok(ClearedMessage::from_covered(covered, body.take_buffer())),
            MessageDecision::Allow(allowed) => *allowed,
        };
        let authorized = match self.snapshots.load_current() {
            Ok(current) => {
                sentinel::confirm_message(&self.sentinel.rules, allowed, &current.policy, body.get_prefix(), &scan)
            }
            Err(error) => Err(allowed.fail(error.into())),
        };
        let recorded = sentinel::record_request(&self.sentinel.recorder, authorized.map_err(deny)?).await;
        let (audited, mut outcome) = recorded.map_err(report_denial)?;
        outcome.finish(None);
        Ok(ClearedMessage::from_audited(audited, body.take_buffer()))
    }
}

/// Sends the `error` event of OpenAI's protocols and a close frame. Returns the error for the audit log.
pub async fn close_with_denial(mut client: impl AsyncWrite + Unpin, denial: &Denial) -> io::Result<()> {
    let message = [denial.format_message()].into_iter().chain(denial.format_advice()).collect::<Vec<_>>().join("; ");
    let error = json!({ "type": "permission_error", "code": denial.code, "message": message });
    let event = json!({ "type": "error", "status": 403, "error": error }).to_string();
    write_message(&mut client, TEXT, None, BodyBuffer::from_bytes(event.into_bytes())).await?;
    write_message(&mut client, CLOSE, None, BodyBuffer::from_bytes(POLICY_VIOLATION.to_be_bytes().into())).await?;
    Err(io::Error::other(format!("muse refused a message: {}", denial.reason)))
}

impl FrameHeader {
    async fn read(client: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        let (flags, length_byte) = (client.read_u8().await?, client.read_u8().await?);
        let length = match length_byte & !MASKED {
            127 => client.read_u64().await?,
            126 => u64::from(client.read_u16().await?),
            length => u64::from(length),
        };
        let mask = if length_byte & MASKED == 0 { None } else { Some(client.read_u32().await?.to_be_bytes()) };
        Ok(Self { flags, length, mask })
    }

    fn encode(&self) -> Vec<u8> {
        let (length_byte, extension_bytes) = match self.length {
            length @ 0..126 => (length as u8, 0),
            126..=0xffff => (126, 2),
            _ => (127, 8),
        };
        let mut bytes = vec![self.flags, length_byte | self.mask.map_or(0, |_| MASKED)];
        bytes.extend(&self.length.to_be_bytes()[8 - extension_bytes..]);
        bytes.extend(self.mask.into_iter().flatten());
        bytes
    }

    /// Masks or unmasks `chunk`, which starts at `offset` in the payload.
    fn apply_mask(&self, chunk: &mut [u8], offset: u64) {
        let Some(mut mask) = self.mask else { return };
        mask.rotate_left((offset % 4) as usize);
        let (words, remainder) = chunk.as_chunks_mut::<4>();
        for word in words {
            *word = (u32::from_ne_bytes(*word) ^ u32::from_ne_bytes(mask)).to_ne_bytes();
        }
        remainder.iter_mut().zip(mask).for_each(|(byte, mask_byte)| *byte ^= mask_byte);
    }
}

async fn read_payload(
    client: &mut (impl AsyncBufRead + Unpin),
    header: &FrameHeader,
    payload: &mut BodyBuffer,
) -> io::Result<Result<(), Denial>> {
    let mut offset = 0;
    while offset < header.length {
        let available = client.fill_buf().await?;
        let mut chunk = available[..(header.length - offset).min(available.len() as u64) as usize].to_vec();
        if chunk.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        client.consume(chunk.len());
        header.apply_mask(&mut chunk, offset);
        offset += chunk.len() as u64;
        if let Err(denial) = payload.append(&chunk, header.length - offset) {
            return Ok(Err(denial));
        }
    }
    Ok(Ok(()))
}

/// Writes `payload` as one frame.
async fn write_message(
    output: &mut (impl AsyncWrite + Unpin),
    opcode: u8,
    mask: Option<[u8; 4]>,
    mut payload: BodyBuffer,
) -> io::Result<()> {
    let header = FrameHeader { flags: FINAL | opcode, length: payload.get_length(), mask };
    let (mut pending, mut offset) = (header.encode(), 0);
    while let Some(chunk) = payload.take_chunk() {
        for slice in chunk?.chunks(64 * 1024) {
            let start = pending.len();
            pending.extend_from_slice(slice);
            header.apply_mask(&mut pending[start..], offset);
            offset += slice.len() as u64;
            output.write_all(&pending).await?;
            pending.clear();
        }
    }
    output.write_all(&pending).await?;
    output.flush().await
}
