//! Terminates a client's TLS, and passes its requests to the pipeline.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use http::header::HOST;
use http::{Request, Response};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::idle::serve_http1;
use crate::boundary::denials::render_denial;
use crate::boundary::incoming::IncomingRequest;
use crate::boundary::limits::{BUFFER, CLIENT_CONNECTION_WINDOW, CLIENT_STREAM_WINDOW, MAX_HEAD};
use crate::boundary::read_ahead::ReadAhead;
use crate::boundary::response::Body;
use crate::boundary::wiring::Boundary;
use crate::sentinel::Denial;
use crate::url::{Authority, Host, Origin};

pub const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
pub const TLS_HANDSHAKE: u8 = 0x16;

/// Serves what comes through a CONNECT tunnel, which is TLS or, from some clients, plain HTTP.
pub async fn serve_intercepted(
    boundary: Arc<Boundary>,
    mut stream: ReadAhead,
    host: Host,
    port: u16,
) -> io::Result<()> {
    let tls = stream.peek().await? == TLS_HANDSHAKE;
    let destination = Destination { tls, host: Some(host.clone()), port };
    match tls {
        true => serve_tls(boundary, stream, host, destination).await,
        false => Box::pin(serve_http(boundary, stream, false, destination)).await,
    }
}

pub async fn serve_tls(
    boundary: Arc<Boundary>,
    stream: ReadAhead,
    name: Host,
    destination: Destination,
) -> io::Result<()> {
    let acceptor = TlsAcceptor::from(boundary.certificates.get_server_config(&name).map_err(io::Error::other)?);
    let accepted = Box::pin(timeout(HANDSHAKE_TIMEOUT, acceptor.accept(stream))).await?;
    let mut stream = Box::new(accepted.inspect_err(|cause| {
        tracing::warn!(
            %cause,
            "the client's TLS handshake for {} failed; it may not trust the session's CA",
            boundary.get_cached_snapshot().get_scrubber().scrub_text(name.to_string()),
        );
    })?);
    stream.get_mut().1.set_buffer_limit(Some(BUFFER));
    let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
    serve_http(boundary, stream, is_http2, destination).await
}

/// Where a connection's requests go. Without a host, each request names its own.
pub struct Destination {
    pub tls: bool,
    pub host: Option<Host>,
    pub port: u16,
}

impl Destination {
    fn find_origin(&self, request: &Request<Incoming>) -> Option<Origin> {
        let named = || {
            let authority = request.uri().authority().map(|authority| authority.as_str());
            let authority = authority.or_else(|| request.headers().get(HOST)?.to_str().ok())?;
            Some(authority.parse::<Authority>().ok()?.host)
        };
        Some(Origin { tls: self.tls, host: self.host.clone().or_else(named)?, port: self.port })
    }
}

pub async fn serve_http(
    boundary: Arc<Boundary>,
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    is_http2: bool,
    destination: Destination,
) -> io::Result<()> {
    let _trim_on_close = boundary.heap_trimmer.create_guard();
    let serve_request = move |request| handle_request(boundary.clone(), destination.find_origin(&request), request);
    if is_http2 {
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder
            .initial_stream_window_size(CLIENT_STREAM_WINDOW)
            .initial_connection_window_size(CLIENT_CONNECTION_WINDOW);
        builder.max_header_list_size(MAX_HEAD as u32).max_send_buf_size(BUFFER).auto_date_header(false);
        Box::pin(builder.serve_connection(TokioIo::new(stream), service_fn(serve_request)))
            .await
            .map_err(io::Error::other)
    } else {
        serve_http1(stream, serve_request).await
    }
}

async fn handle_request(
    boundary: Arc<Boundary>,
    origin: Option<Origin>,
    request: Request<Incoming>,
) -> Result<Response<Body>, Infallible> {
    Ok(match origin {
        Some(origin) => boundary.pipeline.handle_request(IncomingRequest::from_origin(origin, request)).await,
        None => render_denial(&Denial::from_malformed_request("the request names no valid host")),
    })
}
