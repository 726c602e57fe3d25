//! Opens an HTTP/2 connection, drives it, and starts its streams.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bytes::Bytes;
use h2::Reason;
use h2::client::{Builder, Connection, SendRequest};
use http::header::CONTENT_LENGTH;
use http::{Method, Request, Response};
use hyper::body::Body;
use tokio::task::JoinSet;

use super::body::{Http2Body, send_body};
use super::liveness::{Liveness, TIMEOUT_SECONDS};
use super::window::{INITIAL_WINDOW, StreamReservation, Window, WindowBudget};
use crate::boundary::in_flight::Upload;
use crate::boundary::limits::{BUFFER, MAX_HEAD};
use crate::boundary::observed::Observed;
use crate::boundary::upstream::dial::Stream;
use crate::boundary::upstream::retry::{Retry, SendFailure};

/// Larger than the sum of the stream windows, so that stalled streams never block the others.
const CONNECTION_WINDOW: u32 = 512 << 20;
/// Keeps that sum below `CONNECTION_WINDOW`, whatever the service allows.
const MAX_STREAMS: usize = 256;

pub struct Http2Sender {
    sender: SendRequest<Bytes>,
    window: Arc<Window>,
    liveness: Arc<Liveness>,
    /// For the one request that this handle can send.
    reservation: Option<StreamReservation>,
}

impl Http2Sender {
    pub async fn handshake(stream: Stream, budget: Arc<WindowBudget>, round_trip_time: Duration) -> io::Result<Self> {
        let (window, liveness) = (Window::new(budget, round_trip_time), Arc::<Liveness>::default());
        let mut builder = Builder::new();
        builder.initial_window_size(INITIAL_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
        builder.max_header_list_size(MAX_HEAD as u32).max_frame_size(BUFFER as u32 / 4).max_send_buffer_size(BUFFER);
        // Until the service's SETTINGS arrive, a second stream could exceed its limit.
        builder.initial_max_send_streams(1).enable_push(false).data_frame_budget(64 << 20);
        let handshake = builder.handshake(Observed::new(stream, liveness.clone()));
        let (sender, connection) = handshake.await.map_err(io::Error::other)?;
        tokio::spawn(drive_connection(connection, window.clone(), liveness.clone()));
        Ok(Self { sender, reservation: window.reserve_stream(1), window, liveness })
    }

    /// Whether it has failed, or the service has sent GOAWAY.
    pub fn is_closed(&mut self) -> bool {
        matches!(self.sender.poll_ready(&mut Context::from_waker(Waker::noop())), Poll::Ready(Err(_)))
    }

    /// A handle for the pool, which can't send.
    pub fn share(&self) -> Self {
        let (window, liveness) = (self.window.clone(), self.liveness.clone());
        Self { sender: self.sender.clone(), window, liveness, reservation: None }
    }

    /// A handle for one request, if it would be sent without waiting for another to end.
    pub fn reserve_stream(&self) -> Option<Self> {
        let stream_limit = self.sender.current_max_send_streams().min(MAX_STREAMS);
        let reservation = self.window.reserve_stream(stream_limit).filter(|_| !self.liveness.is_suspect())?;
        Some(Self { reservation: Some(reservation), ..self.share() })
    }

    pub async fn send_request(&mut self, request: Request<Upload>) -> Result<Response<Http2Body>, SendFailure> {
        let reservation = Arc::new(self.reservation.take().expect("a handle sends one request"));
        let (head, body) = request.into_parts();
        let (is_head, is_empty) = (head.method == Method::HEAD, body.is_end_stream());
        let sent = self.sender.send_request(Request::from_parts(head, ()), is_empty);
        let (response, stream) = sent.map_err(|cause| self.describe_failure(cause))?;
        let answered_ping_count = self.liveness.record_request();
        // Dropping the set, before the response arrives, cancels the upload.
        let mut tasks = JoinSet::new();
        if !is_empty {
            let reservation = reservation.clone();
            let mut upload = Box::pin(async move {
                let _reservation = reservation;
                // A reset or an abort fails the response too.
                match body.request.clone() {
                    Some(request) => drop(request.state.run_upload(send_body(body, stream)).await),
                    None => drop(send_body(body, stream).await),
                }
            });
            // Polled here first, so that a small body shares a packet with the head.
            if poll_fn(|cx| Poll::Ready(upload.as_mut().poll(cx).is_pending())).await {
                tasks.spawn(upload);
            }
        }
        let response = response.await.map_err(|cause| self.describe_failure(cause))?;
        self.liveness.record_response(answered_ping_count);
        tasks.detach_all();
        let length = response.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
        Ok(response.map(|stream| Http2Body::new(stream, reservation, if is_head { Some(0) } else { length })))
    }

    fn describe_failure(&self, cause: h2::Error) -> SendFailure {
        if self.liveness.has_timed_out() {
            let message = format!("it answered neither the request nor a ping for {TIMEOUT_SECONDS} seconds");
            return SendFailure { cause: message.into(), retry: Retry::IfRead };
        }
        // RFC 9113, section 8.7. h2 reports a GOAWAY only to the streams above its last stream id.
        let refusal = if cause.is_go_away() { Reason::NO_ERROR } else { Reason::REFUSED_STREAM };
        let is_unprocessed = cause.is_remote() && cause.reason() == Some(refusal);
        SendFailure { cause: cause.into(), retry: if is_unprocessed { Retry::Unprocessed } else { Retry::IfRead } }
    }
}

/// Dropping `connection` fails its open streams.
async fn drive_connection(
    mut connection: Connection<Observed<Stream, Liveness>>,
    window: Arc<Window>,
    liveness: Arc<Liveness>,
) {
    let mut timeout = pin!(liveness.wait_for_timeout(connection.ping_pong().expect("it is taken once")));
    let mut announced_size = INITIAL_WINDOW;
    loop {
        let transfer = poll_fn(|cx| {
            while Pin::new(&mut connection).poll(cx).is_pending() {
                let size = window.get_size();
                // h2 rejects new SETTINGS until the last are acknowledged, which wakes this task.
                if size == announced_size || connection.set_initial_window_size(size).is_err() {
                    return Poll::Pending;
                }
                announced_size = size;
            }
            Poll::Ready(())
        });
        tokio::select! {
            biased;
            () = transfer => return,
            () = &mut timeout => return,
            () = window.resized.notified() => {}
        }
    }
}
