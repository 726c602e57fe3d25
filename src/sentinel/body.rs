//! What Sentinel needs from a request's body. `boundary` does the I/O behind it.

use bytes::Bytes;
use http::HeaderMap;

use super::denial::Denial;
use crate::protocol::{Body, ScanResult, ScanTarget};

/// Always a generic parameter, so that no future is boxed.
pub trait BodySource: Send {
    /// What has been read.
    fn get_prefix(&self) -> Body<'_>;

    /// Replaces what has been read. The rest follows it unchanged.
    fn replace_prefix(&mut self, prefix: Vec<u8>);

    /// Reads until the body ends or more than `limit` bytes are in memory.
    fn read_prefix(&mut self, limit: usize) -> impl Future<Output = Result<(), Denial>> + Send;

    /// Frees the memory of a spooled body, before a wait of unknown length. The prefix may then be empty.
    fn unload_prefix(&mut self);

    /// Undoes [`Self::unload_prefix`].
    fn reload_prefix(&mut self) -> impl Future<Output = Result<(), Denial>> + Send;

    /// Receives the whole body and scans it. Afterwards the prefix has as much of it as can be parsed.
    fn scan_body(
        &mut self,
        target: ScanTarget,
        headers: &HeaderMap,
    ) -> impl Future<Output = Result<ScanResult, Denial>> + Send;

    /// Receives the whole body, and returns its SHA-256 and length.
    fn compute_digest(&mut self) -> impl Future<Output = Result<(String, u64), Denial>> + Send;

    /// The whole body, if it is in memory. Nothing more can be read or replaced afterwards.
    fn share_bytes(&mut self) -> Option<Bytes>;
}
