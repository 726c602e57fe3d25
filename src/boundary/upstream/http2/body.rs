//! The two directions of one HTTP/2 stream.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use bytes::Bytes;
use h2::{Reason, RecvStream, SendStream};
use hyper::body::{Body, Frame, SizeHint};

use super::window::StreamReservation;
use crate::boundary::in_flight::Upload;

/// A response body.
pub struct Http2Body {
    stream: RecvStream,
    reservation: Arc<StreamReservation>,
    remaining_length: Option<u64>,
    received_length: u64,
    started_at: Instant,
}

impl Http2Body {
    pub(super) fn new(stream: RecvStream, reservation: Arc<StreamReservation>, length: Option<u64>) -> Self {
        reservation.grow_window(length.unwrap_or(0));
        Self { stream, reservation, remaining_length: length, received_length: 0, started_at: Instant::now() }
    }

    fn consume_bytes(&mut self, length: usize) {
        // It fails only for more bytes than were received.
        let _ = self.stream.flow_control().release_capacity(length);
        self.received_length += length as u64;
        self.remaining_length = self.remaining_length.map(|remaining| remaining.saturating_sub(length as u64));
        // Repeated, because other streams return their share of the budget.
        if self.reservation.is_near_window_limit(self.received_length, self.started_at.elapsed()) {
            self.reservation.grow_window(self.remaining_length.unwrap_or(u64::MAX));
        }
    }
}

impl Body for Http2Body {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        if let Some(data) = ready!(self.stream.poll_data(cx)).transpose()? {
            self.consume_bytes(data.len());
            return Poll::Ready(Some(Ok(Frame::data(data))));
        }
        Poll::Ready(ready!(self.stream.poll_trailers(cx))?.map(|trailers| Ok(Frame::trailers(trailers))))
    }

    fn is_end_stream(&self) -> bool {
        self.stream.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.remaining_length.map_or_else(SizeHint::new, SizeHint::with_exact)
    }
}

/// Ends when `body` does, or when either side resets the stream.
pub(super) async fn send_body(mut body: Upload, mut stream: SendStream<Bytes>) -> Result<(), h2::Error> {
    loop {
        let frame = poll_fn(|cx| match stream.poll_reset(cx)? {
            Poll::Ready(reason) => Poll::Ready(Err(h2::Error::from(reason))),
            Poll::Pending => Pin::new(&mut body).poll_frame(cx).map(Ok),
        });
        let data = match frame.await?.map(|frame| frame.map(Frame::into_data)) {
            Some(Ok(Ok(data))) => data,
            Some(Ok(Err(frame))) => return stream.send_trailers(frame.into_trailers().unwrap_or_default()),
            None => return stream.send_data(Bytes::new(), true),
            Some(Err(_)) => {
                stream.send_reset(Reason::CANCEL);
                return Ok(());
            }
        };
        // h2 queues any amount of data, so one byte of capacity is awaited first. More would starve other streams.
        stream.reserve_capacity(data.len().min(1));
        while !data.is_empty() && stream.capacity() == 0 {
            poll_fn(|cx| stream.poll_capacity(cx)).await.ok_or(Reason::CANCEL)??;
        }
        let is_last = body.is_end_stream();
        stream.send_data(data, is_last)?;
        if is_last {
            return Ok(());
        }
    }
}
