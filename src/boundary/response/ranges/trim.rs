//! Cuts the requested ranges out of a scrubbed stream.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use bytes::{Buf, Bytes};

use super::part::{ContentRange, PartHeader};

/// This much beyond the margin is still read, which keeps an HTTP/1.1 connection reusable.
const MAX_DRAINED_BYTES: u64 = 64 * 1024;
/// Bounds what a service can make muse buffer by reordering its parts.
const MAX_BUFFERED_BYTES: usize = 4 << 20;

pub struct Trimmer {
    /// The part of the service's range that has not arrived yet, as positions in the object.
    remaining: Range<u64>,
    /// The positions of that range that may be sent.
    scrubbable: Range<u64>,
    margin: u64,
    /// The start of the next part's header, if the service's body is `multipart/byteranges`.
    part_header: Option<Vec<u8>>,
    parts: VecDeque<Part>,
    /// The end of the last range in the object.
    last_position: u64,
}

struct Part {
    /// What it still lacks.
    range: Range<u64>,
    /// Its multipart header, and what has arrived before its turn.
    pending: Vec<u8>,
}

impl Trimmer {
    /// `returned` is `None` for a multipart body, whose parts have their own.
    pub(super) fn new(returned: Option<&ContentRange>, margin: u64) -> Self {
        let (part_header, parts) = (returned.is_none().then(Vec::new), VecDeque::new());
        let mut trimmer = Self { remaining: 0..0, scrubbable: 0..0, margin, part_header, parts, last_position: 0 };
        returned.into_iter().for_each(|returned| trimmer.start_range(returned));
        trimmer
    }

    pub(super) fn add_part(&mut self, prefix: Vec<u8>, range: Range<u64>) {
        self.last_position = self.last_position.max(range.end);
        self.parts.push_back(Part { range, pending: prefix });
    }

    /// Valid before the first chunk.
    pub fn get_output_length(&self) -> u64 {
        let lengths =
            self.parts.iter().map(|part| (part.range.end - part.range.start).saturating_add(part.pending.len() as u64));
        lengths.fold(0, u64::saturating_add)
    }

    /// Takes the next scrubbed chunk and returns the next output.
    pub fn push_chunk(&mut self, mut chunk: Bytes) -> io::Result<Bytes> {
        if self.part_header.is_none() {
            return Ok(self.extract_parts(chunk));
        }
        let mut output = Vec::new();
        while !chunk.is_empty() {
            match self.part_header.as_mut().filter(|_| self.remaining.is_empty()) {
                // What follows the last part that is needed isn't parsed.
                Some(_) if self.parts.is_empty() => break,
                Some(header_bytes) => {
                    let earlier_length = header_bytes.len();
                    header_bytes.extend_from_slice(&chunk);
                    let Some(header) = PartHeader::parse(header_bytes)? else { break };
                    header_bytes.clear();
                    chunk.advance(header.length - earlier_length);
                    self.start_range(&header.content_range);
                }
                None => {
                    let length = (self.remaining.end - self.remaining.start).min(chunk.len() as u64);
                    output.extend_from_slice(&self.extract_parts(chunk.split_to(length as usize)));
                }
            }
        }
        let buffered_length =
            self.parts.iter().map(|part| part.pending.len()).chain(self.part_header.iter().map(Vec::len));
        if buffered_length.sum::<usize>() > MAX_BUFFERED_BYTES {
            return Err(io::Error::other("the service's byte ranges are too far out of order"));
        }
        Ok(output.into())
    }

    /// Whether the output is complete while the service has much more to send.
    pub fn is_satisfied(&self) -> bool {
        self.parts.is_empty() && self.remaining.end.saturating_sub(self.last_position) > self.margin + MAX_DRAINED_BYTES
    }

    /// Fails for a body that has ended early, which may be in the middle of a secret.
    pub fn check_end(&self) -> io::Result<()> {
        match self.remaining.start == self.remaining.end && self.parts.is_empty() {
            true => Ok(()),
            false => Err(io::Error::other("the response's body differs from its Content-Range, or lacks a range")),
        }
    }

    fn start_range(&mut self, returned: &ContentRange) {
        (self.remaining, self.scrubbable) = (returned.range.clone(), returned.get_scrubbable_range(self.margin));
    }

    fn extract_parts(&mut self, chunk: Bytes) -> Bytes {
        let start = self.remaining.start;
        self.remaining.start = start.saturating_add(chunk.len() as u64);
        let available = start.max(self.scrubbable.start)..self.remaining.start.min(self.scrubbable.end);
        let take_bytes = |range: &mut Range<u64>| {
            if !available.contains(&range.start) {
                return Bytes::new();
            }
            let end = range.end.min(available.end);
            chunk.slice((std::mem::replace(&mut range.start, end) - start) as usize..(end - start) as usize)
        };
        // A single range isn't copied.
        if self.parts.len() == 1 && self.parts[0].pending.is_empty() {
            let output = take_bytes(&mut self.parts[0].range);
            self.parts.retain(|part| !part.range.is_empty());
            return output;
        }
        for part in &mut self.parts {
            part.pending.extend_from_slice(&take_bytes(&mut part.range));
        }
        let mut output = Vec::new();
        while let Some(part) = self.parts.front_mut() {
            output.append(&mut part.pending);
            if !part.range.is_empty() {
                break;
            }
            self.parts.pop_front();
        }
        output.into()
    }
}
