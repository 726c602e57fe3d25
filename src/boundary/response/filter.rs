//! Masks the secrets in the plaintext of a response body.

use std::io;
use std::sync::Arc;

use bytes::Bytes;

use crate::boundary::oauth::ExpiryWatcher;
use crate::secret::{FieldMasker, Scrubber, Scrubbing};

pub struct Filter {
    pub(super) scrubber: Arc<Scrubber>,
    scrubbing: Scrubbing,
    masker: Option<FieldMasker>,
    /// Observes the scrubbed plaintext.
    watcher: Option<ExpiryWatcher>,
    /// The number of secrets and fields that were masked.
    pub(super) masked_count: usize,
}

impl Filter {
    pub fn new(scrubber: Arc<Scrubber>, masker: Option<FieldMasker>, watcher: Option<ExpiryWatcher>) -> Self {
        Self { scrubber, scrubbing: Scrubbing::default(), masker, watcher, masked_count: 0 }
    }

    /// Returns the bytes that are safe to send. If `is_last` is set, nothing is held back.
    pub(super) fn scrub_chunk(&mut self, chunk: Bytes, is_last: bool) -> Bytes {
        let (mut chunk, secret_count) = self.scrubbing.scrub_chunk(&self.scrubber, chunk, is_last);
        self.masked_count += secret_count;
        if let Some(masker) = &mut self.masker {
            let value_count;
            (chunk, value_count) = masker.mask_chunk(chunk);
            self.masked_count += value_count;
        }
        if let Some(watcher) = &mut self.watcher {
            watcher.observe_chunk(&chunk);
        }
        chunk
    }

    pub(super) fn masks_fields(&self) -> bool {
        self.masker.is_some()
    }

    /// Prepares to scrub the body again from offset 0.
    pub(super) fn reset_state(&mut self) {
        *self = Self::new(self.scrubber.clone(), self.masker.take().map(FieldMasker::reset_state), None);
    }

    pub(super) fn finish_watcher(&mut self) {
        if let Some(watcher) = self.watcher.take() {
            watcher.finish();
        }
    }
}

/// An encoding or framing of a body. It passes the plaintext through a [`Filter`], and returns scrubbed output.
pub trait Transform: Send {
    /// Call only after [`Self::read_output`] has returned `None`.
    fn push_input(&mut self, input: Bytes);

    /// The next output, which may be empty, or `None` if more input is needed. Each call does bounded work.
    fn read_output(&mut self, filter: &mut Filter) -> io::Result<Option<Bytes>>;

    /// The remaining output, once the input has ended.
    fn finish_output(&mut self, filter: &mut Filter) -> io::Result<Bytes>;
}
