//! Scrubs each gRPC message by itself: a client may wait for a whole message, and a message may be compressed.

use std::io;

use bytes::Bytes;
use http::HeaderMap;
use http::header::CONTENT_TYPE;

use super::coding::Decoder;
use super::filter::{Filter, Transform};
use crate::protocol::headers::Coding;

pub const ENCODING_HEADER: &str = "grpc-encoding";
/// A byte of flags, and the length of the message.
const PREFIX_BYTES: usize = 5;
const COMPRESSED_FLAG: u8 = 0x01;
/// gRPC-Web sends its trailers as a message.
const TRAILERS_FLAG: u8 = 0x80;
/// Four times the default limit of gRPC clients.
const MAX_COMPRESSED_MESSAGE_BYTES: usize = 16 << 20;

pub struct MessageScrubber {
    coding: Option<Coding>,
    input: Bytes,
    prefix: Vec<u8>,
    remaining_length: usize,
    /// The decoder and the plaintext of a compressed message, which is sent uncompressed.
    decompression: Option<(Decoder, Vec<u8>)>,
}

impl MessageScrubber {
    /// `None` unless `headers` describe a gRPC or binary gRPC-Web body.
    pub fn from_headers(headers: &HeaderMap) -> Option<Self> {
        let subtype = headers.get(CONTENT_TYPE)?.as_bytes().strip_prefix(b"application/grpc")?;
        matches!(subtype.strip_prefix(b"-web").unwrap_or(subtype), [] | [b'+' | b';', ..]).then(|| Self {
            coding: headers.get(ENCODING_HEADER).and_then(|name| Coding::from_name(name.as_bytes())),
            input: Bytes::new(),
            prefix: Vec::new(),
            remaining_length: 0,
            decompression: None,
        })
    }

    fn take_input(&mut self, max_length: usize) -> Bytes {
        self.input.split_to(max_length.min(self.input.len()))
    }

    /// Returns the prefix once it is complete, unless it has to be rewritten.
    fn read_prefix(&mut self) -> io::Result<Bytes> {
        let input = self.take_input(PREFIX_BYTES - self.prefix.len());
        self.prefix.extend_from_slice(&input);
        let Ok([flags, length @ ..]) = <[u8; PREFIX_BYTES]>::try_from(&self.prefix[..]) else {
            return Ok(Bytes::new());
        };
        self.remaining_length = u32::from_be_bytes(length) as usize;
        match (flags & !TRAILERS_FLAG, self.coding) {
            (0, _) => Ok(Bytes::copy_from_slice(&self.prefix)),
            (COMPRESSED_FLAG, Some(coding)) => {
                self.decompression = Some((Decoder::new(coding), vec![flags & TRAILERS_FLAG, 0, 0, 0, 0]));
                Ok(Bytes::new())
            }
            _ => Err(io::Error::other("a gRPC message has unknown flags or an unknown compression")),
        }
    }
}

impl Transform for MessageScrubber {
    fn push_input(&mut self, input: Bytes) {
        self.input = input;
    }

    fn read_output(&mut self, filter: &mut Filter) -> io::Result<Option<Bytes>> {
        if let Some((decoder, message)) = &mut self.decompression
            && let Some(step) = decoder.decode_step()?
        {
            message.extend_from_slice(&step.output);
            if message.len() > PREFIX_BYTES + MAX_COMPRESSED_MESSAGE_BYTES {
                return Err(io::Error::other("a compressed gRPC message decodes to over 16 MiB"));
            }
            return Ok(Some(Bytes::new()));
        }
        if self.prefix.len() == PREFIX_BYTES && self.remaining_length == 0 {
            self.prefix.clear();
            let Some((decoder, mut message)) = self.decompression.take() else {
                return Ok(Some(filter.scrub_chunk(Bytes::new(), true)));
            };
            decoder.check_end()?;
            let length = (message.len() - PREFIX_BYTES) as u32;
            message[1..PREFIX_BYTES].copy_from_slice(&length.to_be_bytes());
            return Ok(Some(filter.scrub_chunk(message.into(), true)));
        }
        if self.input.is_empty() {
            return Ok(None);
        }
        if self.prefix.len() < PREFIX_BYTES {
            return Ok(Some(filter.scrub_chunk(self.read_prefix()?, false)));
        }
        let data = self.take_input(self.remaining_length);
        self.remaining_length -= data.len();
        // The end of a message releases what the scrubber holds, so a false length must not split a secret.
        let is_invalid = |flags: &u8| flags & !(TRAILERS_FLAG | COMPRESSED_FLAG) != 0;
        if self.remaining_length == 0 && self.input.first().is_some_and(is_invalid) {
            return Err(io::Error::other("a gRPC message is followed by data that is not a message"));
        }
        Ok(Some(match &mut self.decompression {
            Some((decoder, _)) => {
                decoder.push_input(data);
                Bytes::new()
            }
            None => filter.scrub_chunk(data, self.remaining_length == 0),
        }))
    }

    fn finish_output(&mut self, _filter: &mut Filter) -> io::Result<Bytes> {
        match self.prefix.is_empty() {
            true => Ok(Bytes::new()),
            false => Err(io::Error::other("a gRPC message was cut short")),
        }
    }
}
