//! The received bytes of a body: in memory while the session's budget allows, and otherwise in a spool file.
//!
//! The file is read and written synchronously. It is in the page cache, and tokio's `File` would add a buffer and a
//! thread for each of hundreds of bodies.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;

use super::budget::{BodyBudget, Reservation, UNRESERVED_BYTES};
use super::spool_quota::Share;
use crate::protocol::MAX_BODY;
use crate::sentinel::Denial;

/// The chunk that crosses [`MAX_BODY`] still fits.
const MAX_MEMORY_BYTES: usize = MAX_BODY + 512 * 1024;
const CHUNK_BYTES: usize = 128 * 1024;

/// Its contents are `outgoing` or `memory`, and then the spool's bytes from `cursor` on.
#[derive(Default)]
pub struct BodyBuffer {
    /// Without one, everything stays in memory.
    pub budget: Option<Arc<BodyBudget>>,
    memory: ReservedBytes,
    /// What `memory` held when sending began. It keeps the reservation until the connection has written it.
    outgoing: Bytes,
    spool: Option<Box<Spool>>,
}

#[derive(Default)]
struct ReservedBytes {
    bytes: Vec<u8>,
    reservation: Option<Reservation>,
}

impl AsRef<[u8]> for ReservedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

struct Spool {
    file: File,
    share: Share,
    cursor: u64,
    end: u64,
    /// Whether the buffer's `memory` is a copy of the bytes before `cursor`, and so can be dropped.
    mirrors_memory: bool,
}

impl BodyBuffer {
    pub fn new(budget: &Arc<BodyBudget>) -> Self {
        Self { budget: Some(budget.clone()), ..Self::default() }
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { memory: ReservedBytes { bytes, reservation: None }, ..Self::default() }
    }

    /// The start of the contents. [`Self::load_prefix`] decides how much of a spooled body that is.
    pub fn get_prefix(&self) -> &[u8] {
        if self.outgoing.is_empty() { &self.memory.bytes } else { &self.outgoing }
    }

    pub fn get_length(&self) -> u64 {
        let spooled = self.spool.as_ref().map_or(0, |spool| spool.end - spool.cursor);
        (self.outgoing.len() + self.memory.bytes.len()) as u64 + spooled
    }

    /// `remaining_hint` is how many more bytes are expected after `chunk`.
    pub fn append(&mut self, chunk: &[u8], remaining_hint: u64) -> Result<(), Denial> {
        if self.spool.is_none() && self.grow_memory(chunk.len(), remaining_hint) {
            self.memory.bytes.extend_from_slice(chunk);
            return Ok(());
        }
        self.open_spool()?.append(chunk)
    }

    /// Takes the disk quota for `byte_count` more bytes at once, so that an upload that can't fit is refused early.
    pub fn reserve_disk(&mut self, byte_count: u64) -> Result<(), Denial> {
        let spool = self.open_spool()?;
        spool.share.grow_to(spool.end.saturating_add(byte_count))
    }

    /// Brings more than `limit` bytes into memory, or all of them. It may wait for the budget.
    pub async fn load_prefix(&mut self, limit: usize) -> Result<(), Denial> {
        let length = self.get_length().min(limit as u64 + 1) as usize;
        if self.memory.bytes.len() >= length {
            return Ok(());
        }
        self.unload_prefix();
        let (Some(spool), Some(budget)) = (&mut self.spool, &self.budget) else { return Ok(()) };
        if self.memory.bytes.is_empty() {
            let reservation = Some(budget.reserve_loaded(length).await);
            let mut bytes = vec![0; length];
            spool.file.read_exact_at(&mut bytes, spool.cursor).map_err(create_spool_denial)?;
            spool.cursor += length as u64;
            self.memory = ReservedBytes { bytes, reservation };
        }
        Ok(())
    }

    /// Gives back the memory that [`Self::load_prefix`] took.
    pub fn unload_prefix(&mut self) {
        if let Some(spool) = self.spool.as_mut().filter(|spool| spool.mirrors_memory) {
            spool.cursor -= std::mem::take(&mut self.memory).bytes.len() as u64;
        }
    }

    pub fn replace_prefix(&mut self, prefix: Vec<u8>) {
        if let Some(spool) = &mut self.spool {
            let offset = spool.cursor.checked_sub(prefix.len() as u64);
            spool.mirrors_memory = offset.is_some_and(|offset| spool.file.write_all_at(&prefix, offset).is_ok());
        }
        self.memory.bytes = prefix;
    }

    /// Ends inspection: from here on, the contents are only sent.
    pub fn prepare_sending(&mut self) {
        self.unload_prefix();
        if !self.memory.bytes.is_empty() {
            self.outgoing = Bytes::from_owner(std::mem::take(&mut self.memory));
        }
    }

    /// Ends inspection, and returns a second buffer that shares the contents, if they are in memory.
    /// The whole contents, with their reservation, unless they are spooled.
    pub fn share_bytes(&mut self) -> Option<Bytes> {
        self.try_share().map(|copy| copy.outgoing)
    }

    pub fn try_share(&mut self) -> Option<Self> {
        self.spool.is_none().then(|| {
            self.prepare_sending();
            Self { outgoing: self.outgoing.clone(), ..Self::default() }
        })
    }

    /// Removes the next chunk of the contents.
    pub fn take_chunk(&mut self) -> Option<io::Result<Bytes>> {
        self.prepare_sending();
        if !self.outgoing.is_empty() {
            return Some(Ok(std::mem::take(&mut self.outgoing)));
        }
        let spool = self.spool.as_mut().filter(|spool| spool.cursor < spool.end)?;
        let mut chunk = vec![0; (spool.end - spool.cursor).min(CHUNK_BYTES as u64) as usize];
        let outcome = spool.file.read_exact_at(&mut chunk, spool.cursor);
        spool.cursor += chunk.len() as u64;
        Some(outcome.map(|()| chunk.into()))
    }

    /// Reads the contents without removing them.
    pub fn open_reader(&self) -> Box<dyn BufRead + '_> {
        let Some(spool) = &self.spool else { return Box::new(self.get_prefix()) };
        let reader = SpoolReader { file: &spool.file, offset: spool.cursor }.take(spool.end - spool.cursor);
        Box::new(self.get_prefix().chain(BufReader::with_capacity(CHUNK_BYTES, reader)))
    }

    /// Whether `memory` now has the capacity for `chunk_length` more bytes.
    fn grow_memory(&mut self, chunk_length: usize, remaining_hint: u64) -> bool {
        let ReservedBytes { bytes, reservation } = &mut self.memory;
        let required = bytes.len() + chunk_length;
        let Some(budget) = self.budget.as_ref().filter(|_| required > bytes.capacity()) else { return true };
        let expected = required + remaining_hint.min(MAX_MEMORY_BYTES as u64) as usize;
        let maximum = if required <= UNRESERVED_BYTES { UNRESERVED_BYTES } else { MAX_MEMORY_BYTES };
        let capacity = expected.max(bytes.capacity() * 2).min(maximum);
        if required > capacity {
            return false;
        }
        if capacity > UNRESERVED_BYTES {
            let reserved = reservation.as_ref().map_or(0, Reservation::num_permits);
            let Some(more) = budget.try_reserve_receiving(capacity.saturating_sub(reserved)) else { return false };
            match reservation {
                Some(reservation) => reservation.merge(more),
                None => *reservation = Some(more),
            }
        }
        bytes.reserve_exact(capacity - bytes.len());
        true
    }

    /// Moves the contents to a file, unless they are in one.
    fn open_spool(&mut self) -> Result<&mut Spool, Denial> {
        let spool = match self.spool.take() {
            Some(spool) => spool,
            None => {
                let budget = self
                    .budget
                    .as_ref()
                    .ok_or_else(|| Denial::from_internal_error("the body has no spool directory"))?;
                let (file, share) = budget.create_spool_file().map_err(create_spool_denial)?;
                let mut spool = Box::new(Spool { file, share, cursor: 0, end: 0, mirrors_memory: true });
                spool.append(&self.memory.bytes)?;
                self.memory = ReservedBytes::default();
                spool
            }
        };
        Ok(self.spool.insert(spool))
    }
}

impl Spool {
    fn append(&mut self, bytes: &[u8]) -> Result<(), Denial> {
        let end = self.end + bytes.len() as u64;
        self.share.grow_to(end)?;
        self.file.write_all_at(bytes, self.end).map_err(create_spool_denial)?;
        self.end = end;
        Ok(())
    }
}

struct SpoolReader<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for SpoolReader<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(output, self.offset).inspect(|length| self.offset += *length as u64)
    }
}

pub fn create_spool_denial(cause: io::Error) -> Denial {
    Denial::from_internal_error(format!("can't spool the request's body in the state directory: {cause}"))
}
