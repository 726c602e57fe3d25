//! Continues a gzip stream with re-encoded plaintext, from a sync flush, where a deflate block starts on a byte boundary.

use std::collections::VecDeque;
use std::io::{self, Write};

use bytes::Bytes;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

/// The end of the empty stored block that a sync flush writes.
pub const SYNC_FLUSH_MARKER: &[u8] = &[0, 0, 0xff, 0xff];
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const MAX_RETAINED_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Splice {
    /// The scrubbed plaintext that the client has not received.
    retained: VecDeque<Bytes>,
    retained_length: usize,
    /// Of the plaintext that the client has received.
    checksum: Crc,
    delivered_length: u64,
    encoder: Option<DeflateEncoder<Vec<u8>>>,
}

impl Splice {
    /// Returns `None` if too much plaintext has followed the last sync flush.
    pub fn retain_plaintext(mut self, plaintext: Bytes) -> Option<Self> {
        self.retained_length += plaintext.len();
        self.retained.extend((!plaintext.is_empty()).then_some(plaintext));
        (self.retained_length <= MAX_RETAINED_BYTES).then_some(self)
    }

    /// Records that the client has received the first `length` bytes of the plaintext.
    pub fn advance_to(&mut self, length: u64) {
        while self.delivered_length < length
            && let Some(chunk) = self.retained.front_mut()
        {
            let delivered = chunk.split_to(chunk.len().min((length - self.delivered_length) as usize));
            self.checksum.update(&delivered);
            self.delivered_length += delivered.len() as u64;
            self.retained_length -= delivered.len();
            self.retained.pop_front_if(|chunk| chunk.is_empty());
        }
    }

    /// Encodes the retained plaintext. `needs_header` says that the client has received none of the original.
    pub fn encode_retained(&mut self, needs_header: bool, is_last: bool) -> io::Result<Bytes> {
        let encoder = self.encoder.get_or_insert_with(|| {
            DeflateEncoder::new(if needs_header { GZIP_HEADER.to_vec() } else { Vec::new() }, Compression::fast())
        });
        for chunk in self.retained.drain(..) {
            self.checksum.update(&chunk);
            encoder.write_all(&chunk)?;
        }
        self.retained_length = 0;
        if is_last {
            encoder.try_finish()?;
            encoder.get_mut().extend([self.checksum.sum(), self.checksum.amount()].map(u32::to_le_bytes).concat());
        } else {
            encoder.flush()?;
        }
        Ok(std::mem::take(encoder.get_mut()).into())
    }
}
