//! Forwards a compressed body unchanged, each byte only after all that it decodes to has been scanned.

use std::collections::VecDeque;
use std::io;

use bytes::{Bytes, BytesMut};

use super::decoder::{Decoder, Step};
use super::splice::{SYNC_FLUSH_MARKER, Splice};
use crate::boundary::response::filter::{Filter, Transform};
use crate::protocol::headers::Coding;
use crate::secret::Scrubbing;

/// Input that decodes to nothing, such as a comment, would otherwise be held without bound.
const MAX_HELD_BYTES: usize = 4 << 20;
/// How much is held while waiting for the next sync flush of a stream that has them.
const MAX_UNFLUSHED_BYTES: usize = 256 * 1024;

pub struct Gate {
    decoder: Decoder,
    /// The input after the last sync flush of a chunk, which is decoded separately.
    next_input: Bytes,
    /// Consumed input that has not been released.
    held: BytesMut,
    released_length: u64,
    checkpoints: VecDeque<Checkpoint>,
    decoded_length: u64,
    /// The length of the plaintext that the filter has returned.
    scanned_length: u64,
    is_first_member: bool,
    has_sync_flushes: bool,
    /// `Some` while the released bytes end where a re-encoded stream can continue them.
    splice: Option<Splice>,
    /// For a secret outside the compressed data, as in the file name of a gzip header.
    encoded_scrubbing: Scrubbing,
    encoded_secret_count: usize,
}

/// The first `input_length` bytes decode to exactly `decoded_length` bytes.
#[derive(Clone, Copy)]
struct Checkpoint {
    input_length: u64,
    decoded_length: u64,
    is_sync_flush: bool,
    ends_member: bool,
}

impl Gate {
    /// `has_fixed_length` says that the client is told the body's length, which re-encoding would change.
    pub fn new(coding: Coding, has_fixed_length: bool) -> Self {
        Self {
            decoder: Decoder::new(coding),
            next_input: Bytes::new(),
            held: BytesMut::new(),
            released_length: 0,
            checkpoints: VecDeque::new(),
            decoded_length: 0,
            scanned_length: 0,
            is_first_member: true,
            has_sync_flushes: false,
            splice: (coding == Coding::Gzip && !has_fixed_length).then(Splice::default),
            encoded_scrubbing: Scrubbing::default(),
            encoded_secret_count: 0,
        }
    }

    fn record_step(&mut self, step: &Step) -> io::Result<()> {
        self.held.extend_from_slice(&step.consumed);
        self.decoded_length += step.output.len() as u64;
        if self.held.len() > MAX_HELD_BYTES {
            return Err(io::Error::other("over 4 MiB of the compressed body decode to nothing that can be scanned"));
        }
        if step.is_drained {
            let is_sync_flush = self.is_first_member && !step.ends_member && self.held.ends_with(SYNC_FLUSH_MARKER);
            self.has_sync_flushes |= is_sync_flush;
            self.checkpoints.push_back(Checkpoint {
                input_length: self.released_length + self.held.len() as u64,
                decoded_length: self.decoded_length,
                is_sync_flush,
                ends_member: step.ends_member,
            });
        }
        self.is_first_member &= !step.ends_member;
        Ok(())
    }

    /// Scans `plaintext`, and returns the encoded bytes that the client may have now.
    fn scan_plaintext(&mut self, filter: &mut Filter, plaintext: Bytes, is_last: bool) -> io::Result<Bytes> {
        let plaintext = filter.scrub_chunk(plaintext, is_last);
        self.scanned_length += plaintext.len() as u64;
        self.splice = self.splice.take().and_then(|splice| splice.retain_plaintext(plaintext));
        let output = if filter.masked_count == 0 {
            self.release_scanned()
        } else {
            // No further byte of the original is sent: later ones could refer back to the secret.
            self.held.clear();
            self.checkpoints.clear();
            let reason = "the compressed body contains a secret; a repeated request gets it decoded and masked";
            let splice = self.splice.as_mut().ok_or_else(|| io::Error::other(reason))?;
            splice.encode_retained(self.released_length == 0, is_last)?
        };
        let (output, secret_count) = self.encoded_scrubbing.scrub_chunk(&filter.scrubber, output, is_last);
        self.encoded_secret_count += secret_count;
        Ok(output)
    }

    fn release_scanned(&mut self) -> Bytes {
        let awaits_flush = self.splice.is_some()
            && (self.has_sync_flushes || self.decoded_length == 0)
            && self.held.len() <= MAX_UNFLUSHED_BYTES;
        let mut released = None;
        while let Some(checkpoint) = self.checkpoints.pop_front_if(|next| next.decoded_length <= self.scanned_length) {
            if !awaits_flush || checkpoint.is_sync_flush || checkpoint.ends_member {
                released = Some(checkpoint);
            }
        }
        let Some(checkpoint) = released else { return Bytes::new() };
        match &mut self.splice {
            Some(splice) if checkpoint.is_sync_flush => splice.advance_to(checkpoint.decoded_length),
            splice => *splice = None,
        }
        let length = checkpoint.input_length - self.released_length;
        self.released_length = checkpoint.input_length;
        self.held.split_to(length as usize).freeze()
    }
}

impl Transform for Gate {
    fn push_input(&mut self, mut input: Bytes) {
        if self.splice.is_some()
            && let Some(index) = memchr::memmem::rfind(&input, SYNC_FLUSH_MARKER)
        {
            self.next_input = input.split_off(index + SYNC_FLUSH_MARKER.len());
        }
        self.decoder.push_input(input);
    }

    fn read_output(&mut self, filter: &mut Filter) -> io::Result<Option<Bytes>> {
        let Some(step) = self.decoder.decode_step()? else {
            let input = std::mem::take(&mut self.next_input);
            let output = (!input.is_empty()).then(Bytes::new);
            self.decoder.push_input(input);
            return Ok(output);
        };
        self.record_step(&step)?;
        self.scan_plaintext(filter, step.output, false).map(Some)
    }

    fn finish_output(&mut self, filter: &mut Filter) -> io::Result<Bytes> {
        self.decoder.check_end()?;
        let output = self.scan_plaintext(filter, Bytes::new(), true)?;
        filter.masked_count += self.encoded_secret_count;
        Ok(output)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::sync::Arc;

    use flate2::read::GzDecoder;
    use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
    use flate2::{Compression, GzBuilder};

    use super::*;
    use crate::secret::{Scrubber, Secret};

    const SECRET: &str = "sk-9f27c1d4e8b35a607c1e55aa";

    fn build_text(line_count: usize) -> String {
        (0..line_count).map(|index| format!("line {}\n", index * 7919 % 10_007)).collect()
    }

    /// Writes `parts` with a flush after each.
    fn write_parts<W: Write>(mut encoder: W, parts: &[&str]) -> W {
        for part in parts {
            encoder.write_all(part.as_bytes()).and_then(|()| encoder.flush()).unwrap();
        }
        encoder
    }

    /// Uncompressed meta-blocks (RFC 7932, section 9.2), each of at most 64 KiB.
    fn encode_brotli(parts: &[&str]) -> Vec<u8> {
        let blocks = parts.iter().flat_map(|part| part.as_bytes().chunks(1 << 16)).enumerate();
        let encode_block = |(index, block): (usize, &[u8])| {
            let header = ((block.len() as u32 - 1) << 3 | 1 << 19) << u32::from(index == 0);
            [&header.to_le_bytes()[..3], block].concat()
        };
        blocks.flat_map(encode_block).chain([3]).collect()
    }

    fn list_encodings(parts: &[&str]) -> Vec<(Coding, Vec<u8>)> {
        let level = Compression::default();
        vec![
            (Coding::Gzip, write_parts(GzEncoder::new(Vec::new(), level), parts).finish().unwrap()),
            (Coding::Gzip, write_parts(GzEncoder::new(Vec::new(), Compression::none()), parts).finish().unwrap()),
            (Coding::Deflate, write_parts(ZlibEncoder::new(Vec::new(), level), parts).finish().unwrap()),
            (Coding::Deflate, write_parts(DeflateEncoder::new(Vec::new(), level), parts).finish().unwrap()),
            (Coding::Zstd, write_parts(zstd::Encoder::new(Vec::new(), 3).unwrap(), parts).finish().unwrap()),
            (Coding::Brotli, encode_brotli(parts)),
        ]
    }

    /// Returns what the client receives, and whether the body ended without an error.
    fn run_gate(mut gate: Gate, body: &[u8], chunk_size: usize) -> (Vec<u8>, bool) {
        let mut filter = Filter::new(Arc::new(Scrubber::new([&Secret::new(SECRET)])), None, None);
        let mut received = Vec::new();
        let mut forward_body = || {
            for chunk in body.chunks(chunk_size) {
                gate.push_input(Bytes::copy_from_slice(chunk));
                while let Some(output) = gate.read_output(&mut filter)? {
                    received.extend(output);
                }
            }
            gate.finish_output(&mut filter).map(|output| received.extend(output))
        };
        let is_complete = forward_body().is_ok();
        (received, is_complete)
    }

    fn decode_prefix(coding: Coding, prefix: &[u8]) -> Vec<u8> {
        let mut decoder = Decoder::new(coding);
        decoder.push_input(Bytes::copy_from_slice(prefix));
        std::iter::from_fn(|| decoder.decode_step().unwrap()).flat_map(|step| step.output).collect()
    }

    #[test]
    fn a_clean_body_is_forwarded_unchanged_for_every_chunk_size() {
        let (text, run) = (build_text(3000), "s".repeat(300_000));
        for (coding, body) in list_encodings(&[&text, &SECRET[..20], &run, "s"]) {
            for (chunk_size, has_fixed_length) in [(1, true), (7, false), (4096, true), (1 << 20, false)] {
                let chunk_size = chunk_size.max(body.len() / 10_000);
                let result = run_gate(Gate::new(coding, has_fixed_length), &body, chunk_size);
                assert!(result == (body.clone(), true), "{coding:?} in chunks of {chunk_size}");
            }
        }
    }

    #[test]
    fn no_forwarded_byte_encodes_a_part_of_a_secret() {
        let text = build_text(300);
        let (joined, (start, end)) = (format!("{text}{SECRET}{text}"), SECRET.split_at(9));
        for parts in [&[&*text, &joined][..], &[&text, &text, start, end, &text]] {
            for (coding, body) in list_encodings(parts) {
                for chunk_size in [1, 2, 5, 64, 1000] {
                    let (received, is_complete) = run_gate(Gate::new(coding, true), &body, chunk_size);
                    assert!(!is_complete && body.starts_with(&received), "{coding:?}");
                    assert!(text.repeat(2).as_bytes().starts_with(&decode_prefix(coding, &received)), "{coding:?}");
                    assert!(memchr::memmem::find(&received, &SECRET.as_bytes()[..3]).is_none(), "{coding:?}");
                }
            }
        }
    }

    #[test]
    fn a_partial_zstd_block_is_not_forwarded() {
        let first_part = build_text(300);
        let first_block = write_parts(zstd::Encoder::new(Vec::new(), 3).unwrap(), &[&first_part]).get_ref().clone();
        let encoder = write_parts(zstd::Encoder::new(Vec::new(), 3).unwrap(), &[&first_part, &SECRET.repeat(9)]);
        let body = encoder.finish().unwrap();
        for chunk_size in 1..=body.len() {
            let (received, _) = run_gate(Gate::new(Coding::Zstd, true), &body, chunk_size);
            assert!(first_block.starts_with(&received) && received.len() + 8 > first_block.len(), "{chunk_size}");
        }
    }

    #[test]
    fn a_flushed_gzip_stream_continues_with_the_secret_masked() {
        let event = format!("data: {SECRET}\n\n");
        for parts in [&["data: 1\n\n", "data: 2\n\n", &event, "data: 3\n\n", &event][..], &["", &event]] {
            let body = &list_encodings(parts)[0].1;
            for chunk_size in [body.len(), 50, 31] {
                let (received, is_complete) = run_gate(Gate::new(Coding::Gzip, false), body, chunk_size);
                let mut text = String::new();
                GzDecoder::new(&received[..]).read_to_string(&mut text).unwrap();
                assert_eq!((text, is_complete), (parts.concat().replace(SECRET, &"*".repeat(SECRET.len())), true));
            }
        }
    }

    #[test]
    fn a_secret_in_a_gzip_header_is_masked() {
        let encoder = GzBuilder::new().filename(SECRET).write(Vec::new(), Compression::default());
        let body = write_parts(encoder, &["text"]).finish().unwrap();
        let (received, is_complete) = run_gate(Gate::new(Coding::Gzip, true), &body, 3);
        assert!(is_complete && received[10..].starts_with("*".repeat(SECRET.len()).as_bytes()));
    }
}
