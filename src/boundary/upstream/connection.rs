//! One connection to a service, in either version of HTTP.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use http::{HeaderValue, Request, Response};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;

use super::dial::Dialed;
use super::http2::{Http2Sender, WindowBudget};
use super::reset::{ResetHandle, Resettable};
use super::response_body::UpstreamBody;
use super::retry::{Retry, SendFailure};
use crate::boundary::in_flight::Upload;
use crate::boundary::limits::{BUFFER, MAX_HEAD};

pub enum Sender {
    Http1(http1::SendRequest<Upload>),
    Http2(Http2Sender),
}

pub struct Connection {
    pub sender: Sender,
    pub host: HeaderValue,
    pub via_proxy: Option<Option<HeaderValue>>,
    /// `None` for HTTP/2, which other requests share.
    pub reset_handle: Option<ResetHandle>,
    /// The handshake didn't offer HTTP/2, which the service may support and gRPC needs.
    pub is_http1_forced: bool,
}

impl Connection {
    pub async fn handshake(dialed: Dialed, budget: &Arc<WindowBudget>) -> io::Result<Self> {
        let Dialed { stream, host, via_proxy, is_http2, is_http1_forced, round_trip_time } = dialed;
        let (sender, reset_handle) = if is_http2 {
            (Sender::Http2(Http2Sender::handshake(stream, budget.clone(), round_trip_time).await?), None)
        } else {
            let is_reset = Arc::new(AtomicBool::new(false));
            let io = TokioIo::new(Resettable { stream, is_reset: is_reset.clone() });
            let handshake = http1::Builder::new().max_buf_size(BUFFER).max_header_size(MAX_HEAD).handshake(io);
            let (sender, driver) = handshake.await.map_err(io::Error::other)?;
            let driver = tokio::spawn(driver.with_upgrades()).abort_handle();
            (Sender::Http1(sender), Some(ResetHandle { driver, is_reset }))
        };
        Ok(Self { sender, host, via_proxy, reset_handle, is_http1_forced })
    }

    pub async fn send_request(&mut self, request: Request<Upload>) -> Result<Response<UpstreamBody>, SendFailure> {
        let sender = match &mut self.sender {
            Sender::Http1(sender) => sender,
            // Boxed, so that an HTTP/1.1 request doesn't carry its state.
            Sender::Http2(sender) => return Ok(Box::pin(sender.send_request(request)).await?.map(UpstreamBody::Http2)),
        };
        let sent = sender.try_send_request(request).await;
        sent.map(|response| response.map(UpstreamBody::Http1)).map_err(|mut failure| {
            let retry = match failure.take_message() {
                Some(request) => Retry::Unsent(Box::new(request)),
                None if failure.error().is_parse() => Retry::Never,
                None => Retry::IfRead,
            };
            SendFailure { cause: failure.into_error().into(), retry }
        })
    }

    pub fn is_http2(&self) -> bool {
        matches!(self.sender, Sender::Http2(_))
    }

    pub fn is_closed(&mut self) -> bool {
        match &mut self.sender {
            Sender::Http1(sender) => sender.is_closed(),
            Sender::Http2(sender) => sender.is_closed(),
        }
    }

    /// Another handle to this HTTP/2 connection.
    pub fn with_sender(&self, sender: Http2Sender) -> Self {
        let (sender, host) = (Sender::Http2(sender), self.host.clone());
        Self { sender, host, via_proxy: None, reset_handle: None, is_http1_forced: false }
    }
}
