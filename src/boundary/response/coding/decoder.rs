//! Decompresses a stream in bounded steps, so that memory doesn't depend on the compression ratio.

use std::io;

use brotli_decompressor::{BrotliDecompressStream, BrotliResult, BrotliState, StandardAlloc};
use bytes::Bytes;
use flate2::{Decompress, FlushDecompress, Status};
use zstd::stream::raw::{self, DParameter, InBuffer, Operation, OutBuffer};

use crate::boundary::response::filter::{Filter, Transform};
use crate::protocol::headers::{Coding, MAX_ZSTD_WINDOW_LOG};

const MAX_STEP_BYTES: usize = 64 * 1024;
const DEFLATE_WINDOW_BITS: u8 = 15;
const MAX_ZSTD_BLOCK_BYTES: usize = 128 * 1024;
const ZSTD_BLOCK_HEADER_BYTES: usize = 3;

pub struct Decoder {
    coding: Coding,
    /// `None` before and after each gzip member or zstd frame.
    member: Option<Member>,
    input: Bytes,
    /// The last step filled its buffer, so `member` may hold more output.
    has_buffered_output: bool,
}

enum Member {
    Deflate(Decompress),
    Brotli(Box<BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>>),
    /// With the number of input bytes that the decoder expects next.
    Zstd(raw::Decoder<'static>, usize),
}

pub struct Step {
    pub consumed: Bytes,
    pub output: Bytes,
    /// All that can be decoded from the input consumed so far has been output.
    pub is_drained: bool,
    pub ends_member: bool,
}

impl Decoder {
    pub fn new(coding: Coding) -> Self {
        Self { coding, member: None, input: Bytes::new(), has_buffered_output: false }
    }

    /// Returns `None` if more input is needed.
    pub fn decode_step(&mut self) -> io::Result<Option<Step>> {
        if self.input.is_empty() && !self.has_buffered_output {
            return Ok(None);
        }
        let member = match &mut self.member {
            Some(member) => member,
            // Some servers pad the stream with zeros, which gzip itself accepts.
            None if self.coding == Coding::Gzip && self.input[0] == 0 => {
                let consumed = self.input.split_to(self.input.iter().take_while(|byte| **byte == 0).count());
                return Ok(Some(Step { consumed, output: Bytes::new(), is_drained: true, ends_member: true }));
            }
            None => self.member.insert(Member::new(self.coding, self.input[0])?),
        };
        let invalid = || io::Error::other(format!("the response body is not valid {}", self.coding.get_name()));
        let (consumed_count, mut output, ends_member) = member.decode_input(&self.input).ok_or_else(invalid)?;
        self.has_buffered_output = !ends_member && output.len() == output.capacity();
        // zstd buffers a partial block, whose literals may be readable, without any output.
        let has_partial_block = self.coding == Coding::Zstd && output.is_empty();
        let is_drained = ends_member || !(self.has_buffered_output || has_partial_block);
        if ends_member {
            self.member = None;
        }
        // Buffers downstream count bytes, not capacity.
        if output.len() < output.capacity() / 4 {
            output.shrink_to_fit();
        }
        let consumed = self.input.split_to(consumed_count);
        Ok(Some(Step { consumed, output: output.into(), is_drained, ends_member }))
    }

    /// Fails if the input has ended inside a member.
    pub fn check_end(&self) -> io::Result<()> {
        match self.member {
            Some(_) => Err(io::Error::other(format!("the {} stream was cut short", self.coding.get_name()))),
            None => Ok(()),
        }
    }
}

/// Outputs the scrubbed plaintext.
impl Transform for Decoder {
    fn push_input(&mut self, input: Bytes) {
        self.input = input;
    }

    fn read_output(&mut self, filter: &mut Filter) -> io::Result<Option<Bytes>> {
        Ok(self.decode_step()?.map(|step| filter.scrub_chunk(step.output, false)))
    }

    fn finish_output(&mut self, filter: &mut Filter) -> io::Result<Bytes> {
        self.check_end()?;
        Ok(filter.scrub_chunk(Bytes::new(), true))
    }
}

impl Member {
    fn new(coding: Coding, first_byte: u8) -> io::Result<Self> {
        Ok(match coding {
            Coding::Gzip => Self::Deflate(Decompress::new_gzip(DEFLATE_WINDOW_BITS)),
            // Some servers omit the zlib header, whose low nibble is the compression method 8.
            Coding::Deflate => Self::Deflate(Decompress::new(first_byte & 0x8f == 8)),
            Coding::Brotli => {
                let allocator = StandardAlloc::default();
                Self::Brotli(Box::new(BrotliState::new_strict(allocator, allocator, allocator)))
            }
            Coding::Zstd => {
                let mut decoder = raw::Decoder::new()?;
                decoder.set_parameter(DParameter::WindowLogMax(MAX_ZSTD_WINDOW_LOG))?;
                Self::Zstd(decoder, 1)
            }
        })
    }

    /// Returns the number of bytes consumed, the output, and whether the member has ended. `None` if it is invalid.
    fn decode_input(&mut self, input: &[u8]) -> Option<(usize, Vec<u8>, bool)> {
        // Without input the decoder is draining a match, which may be long.
        let capacity = if input.is_empty() { MAX_STEP_BYTES } else { (input.len() * 16).clamp(4096, MAX_STEP_BYTES) };
        match self {
            Self::Deflate(decoder) => {
                let (mut output, start) = (Vec::with_capacity(capacity), decoder.total_in());
                let status = decoder.decompress_vec(input, &mut output, FlushDecompress::None).ok()?;
                Some(((decoder.total_in() - start) as usize, output, status == Status::StreamEnd))
            }
            Self::Brotli(state) => {
                let (mut output, mut consumed_count, mut output_length) = (vec![0; capacity], 0, 0);
                let result = BrotliDecompressStream(
                    &mut input.len(),
                    &mut consumed_count,
                    input,
                    &mut output.len(),
                    &mut output_length,
                    &mut output,
                    &mut 0,
                    state,
                );
                output.truncate(output_length);
                let ends_member = matches!(result, BrotliResult::ResultSuccess);
                (!matches!(result, BrotliResult::ResultFailure)).then_some((consumed_count, output, ends_member))
            }
            Self::Zstd(decoder, expected_count) => {
                // A block always fits, and no call reads past the end of one. So output implies a block boundary.
                let (mut output, mut consumed_count) = (Vec::with_capacity(MAX_ZSTD_BLOCK_BYTES + 1), 0);
                while output.is_empty() && consumed_count < input.len() && *expected_count > 0 {
                    let length = expected_count.saturating_sub(ZSTD_BLOCK_HEADER_BYTES).max(1);
                    let mut source = InBuffer::around(&input[consumed_count..input.len().min(consumed_count + length)]);
                    *expected_count = decoder.run(&mut source, &mut OutBuffer::around(&mut output)).ok()?;
                    consumed_count += source.pos();
                }
                Some((consumed_count, output, *expected_count == 0))
            }
        }
    }
}
