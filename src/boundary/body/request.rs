//! A request's body: the start that was read to classify it, and the rest, which streams.

use std::io::{self, BufRead};
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use ring::digest;

use super::budget::BodyBudget;
use super::buffer::{BodyBuffer, create_spool_denial};
use super::progress::{FrameCounter, UploadWatch};
use crate::protocol::{self, MAX_BODY, ScanResult, ScanTarget};
use crate::sentinel::{BodySource, Denial, run_blocking};
use crate::sync::lock;

/// A longer body is scanned or hashed on a worker thread, so that other requests don't wait for it.
const MAX_INLINE_BYTES: u64 = 512 * 1024;
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct RequestBody {
    received: BodyBuffer,
    rest: Rest,
    is_drained_on_drop: bool,
    frame_counter: Option<FrameCounter>,
    /// Scan results that `muse explain` supplies, since it sends only the start of a large body.
    pub known_scans: Vec<(ScanTarget, ScanResult)>,
}

#[derive(Default)]
enum Rest {
    #[default]
    None,
    Arriving(Incoming),
    /// `None` once it has been recalled.
    Lent(Arc<Mutex<Option<RequestBody>>>),
}

/// Takes back what a service has not yet read of a body.
pub struct Recall(Weak<Mutex<Option<RequestBody>>>);

impl Recall {
    pub fn take_back(&self) {
        drop(self.0.upgrade().and_then(|rest| lock(&rest).take()));
    }
}

impl RequestBody {
    pub fn from_incoming(body: Incoming) -> Self {
        let mut request_body = Self::default();
        if !body.is_end_stream() {
            request_body.rest = Rest::Arriving(body);
        }
        request_body
    }

    pub fn from_bytes(bytes: impl Into<Bytes>) -> Self {
        Self::from_buffer(BodyBuffer::from_bytes(bytes.into().into()))
    }

    pub fn from_buffer(received: BodyBuffer) -> Self {
        Self { received, rest: Rest::None, is_drained_on_drop: false, frame_counter: None, known_scans: Vec::new() }
    }

    /// Removes what has been received.
    pub fn take_buffer(&mut self) -> BodyBuffer {
        std::mem::take(&mut self.received)
    }

    /// Call before anything is read.
    pub fn set_budget(&mut self, budget: &Arc<BodyBudget>) {
        if matches!(self.rest, Rest::Arriving(_)) {
            self.received = BodyBuffer::new(budget);
        }
    }

    /// A second copy, if all of it is in memory. Nothing more can be read or replaced afterwards.
    pub fn try_duplicate(&mut self) -> Option<Self> {
        matches!(self.rest, Rest::None).then(|| self.received.try_share())?.map(Self::from_buffer)
    }

    async fn receive_all(&mut self) -> Result<(), Denial> {
        // A body that says how long it is gets all of its disk quota or none, before it is uploaded.
        let remaining = self.get_remaining_hint();
        if remaining > 0 && remaining.saturating_add(self.received.get_length()) > MAX_BODY as u64 {
            self.received.reserve_disk(remaining)?;
        }
        self.receive_past(u64::MAX).await
    }

    /// Receives until the body ends or is longer than `limit`.
    async fn receive_past(&mut self, limit: u64) -> Result<(), Denial> {
        while self.received.get_length() <= limit && matches!(self.rest, Rest::Arriving(_)) {
            // Asking for it tells a client that awaits `100 Continue` to send it all.
            self.drain_on_drop();
            self.unload_prefix();
            if let Some(chunk) = self.next_arriving().await? {
                self.received.append(&chunk, self.get_remaining_hint())?;
            }
        }
        Ok(())
    }

    fn get_remaining_hint(&self) -> u64 {
        if let Rest::Arriving(body) = &self.rest { body.size_hint().lower() } else { 0 }
    }

    async fn run_on_worker<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&BodyBuffer) -> T + Send + 'static,
    ) -> Result<T, Denial> {
        let worker = match &self.received.budget {
            Some(budget) => Some(budget.reserve_worker().await),
            None => None,
        };
        let buffer = self.take_buffer();
        let run_work = move || {
            let _worker = worker;
            Ok((work(&buffer), buffer))
        };
        let result;
        (result, self.received) = run_blocking(run_work).await?;
        Ok(result)
    }

    /// What is left will be read and thrown away. Many clients look at the response only once they have sent everything.
    pub fn drain_on_drop(&mut self) {
        self.is_drained_on_drop = true;
    }

    /// `None` if the client has sent all of the body.
    pub fn watch_upload(&mut self) -> Option<UploadWatch> {
        let Rest::Arriving(body) = &self.rest else { return None };
        let (counter, watch) = FrameCounter::create_with_watch(body.size_hint().exact().is_some());
        self.frame_counter = Some(counter);
        Some(watch)
    }

    /// hyper holds on to a body for as long as its service neither reads nor closes.
    pub fn lend(&mut self) -> Option<Recall> {
        self.received.prepare_sending();
        if !matches!(self.rest, Rest::Arriving(_)) {
            return None;
        }
        let lent = Arc::new(Mutex::new(Some(std::mem::take(self))));
        let recall = Recall(Arc::downgrade(&lent));
        self.rest = Rest::Lent(lent);
        Some(recall)
    }

    async fn next_arriving(&mut self) -> Result<Option<Bytes>, Denial> {
        let Rest::Arriving(body) = &mut self.rest else { return Ok(None) };
        let cut = |cause| Denial::from_usage_error(format!("the request's body was cut short: {cause}"));
        let frame = body.frame().await.transpose().map_err(cut)?;
        self.frame_counter.iter().for_each(FrameCounter::count_frame);
        if frame.is_none() || body.is_end_stream() {
            self.rest = Rest::None;
        }
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }
}

impl BodySource for RequestBody {
    /// A body past the limit is never complete, even if its end came with the last chunk.
    fn get_prefix(&self) -> protocol::Body<'_> {
        let bytes = self.received.get_prefix();
        let is_whole = matches!(self.rest, Rest::None) && bytes.len() as u64 == self.received.get_length();
        protocol::Body { bytes, complete: is_whole && bytes.len() <= MAX_BODY }
    }

    fn replace_prefix(&mut self, start: Vec<u8>) {
        self.received.replace_prefix(start);
    }

    async fn read_prefix(&mut self, limit: usize) -> Result<(), Denial> {
        if limit == 0 {
            return Ok(());
        }
        self.receive_past(limit as u64).await?;
        self.received.load_prefix(limit).await
    }

    fn unload_prefix(&mut self) {
        self.received.unload_prefix();
    }

    async fn reload_prefix(&mut self) -> Result<(), Denial> {
        self.received.load_prefix(MAX_BODY).await
    }

    async fn scan_body(&mut self, target: ScanTarget, headers: &HeaderMap) -> Result<ScanResult, Denial> {
        if let Some((_, result)) = self.known_scans.iter().find(|(known, _)| *known == target) {
            return Ok(result.clone());
        }
        self.receive_all().await?;
        let run_scan = move |buffer: &BodyBuffer, headers: &HeaderMap| {
            protocol::scan_body(target, headers, buffer.get_length(), || buffer.open_reader())
        };
        let result = if self.received.get_length() <= MAX_INLINE_BYTES && !protocol::is_compressed(headers) {
            run_scan(&self.received, headers)
        } else {
            self.unload_prefix();
            let headers = headers.clone();
            Box::pin(self.run_on_worker(move |buffer| run_scan(buffer, &headers))).await?
        };
        self.reload_prefix().await?;
        Ok(result)
    }

    async fn compute_digest(&mut self) -> Result<(String, u64), Denial> {
        self.receive_all().await?;
        let length = self.received.get_length();
        let digest = match length {
            ..=MAX_INLINE_BYTES => compute_sha256(&self.received),
            _ => self.run_on_worker(compute_sha256).await?,
        };
        Ok((digest.map_err(create_spool_denial)?, length))
    }

    fn share_bytes(&mut self) -> Option<Bytes> {
        matches!(self.rest, Rest::None).then(|| self.received.share_bytes())?
    }
}

fn compute_sha256(buffer: &BodyBuffer) -> io::Result<String> {
    let (mut reader, mut context) = (buffer.open_reader(), digest::Context::new(&digest::SHA256));
    while let chunk @ [_, ..] = reader.fill_buf()? {
        context.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hex::encode(context.finish()))
}

impl Drop for RequestBody {
    fn drop(&mut self) {
        if self.is_drained_on_drop
            && let Rest::Arriving(body) = std::mem::take(&mut self.rest)
            && !body.is_end_stream()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let mut rest = Self::from_incoming(body);
            rest.frame_counter = self.frame_counter.take();
            runtime.spawn(async move {
                while let Ok(Ok(Some(_))) = tokio::time::timeout(DRAIN_TIMEOUT, rest.next_arriving()).await {}
            });
        }
    }
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.frame_counter.iter().for_each(FrameCounter::count_frame);
        if let Some(chunk) = self.received.take_chunk() {
            return Poll::Ready(Some(chunk.map(Frame::data)));
        }
        // As in `receive_past`, the client now sends it all.
        self.drain_on_drop();
        Poll::Ready(match &mut self.rest {
            Rest::None => None,
            // Trailers weren't classified, so they aren't sent.
            Rest::Arriving(body) => ready!(Pin::new(body).poll_frame(cx))
                .filter(|frame| !frame.as_ref().is_ok_and(Frame::is_trailers))
                .map(|frame| frame.map_err(io::Error::other)),
            Rest::Lent(lent) => match &mut *lock(lent) {
                Some(body) => ready!(Pin::new(body).poll_frame(cx)),
                // An end would pass a part of the body off as the whole.
                None => Some(Err(io::Error::other("the service has refused the request"))),
            },
        })
    }

    fn is_end_stream(&self) -> bool {
        self.received.get_length() == 0 && matches!(self.rest, Rest::None)
    }

    fn size_hint(&self) -> SizeHint {
        let rest = match &self.rest {
            Rest::None => Some(0),
            Rest::Arriving(body) => body.size_hint().exact(),
            Rest::Lent(lent) => lock(lent).as_ref().and_then(|body| body.size_hint().exact()),
        };
        rest.map_or_else(SizeHint::new, |rest| SizeHint::with_exact(rest + self.received.get_length()))
    }
}
