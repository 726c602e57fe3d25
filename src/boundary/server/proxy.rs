//! The boundary as an HTTP proxy: CONNECT, and requests that carry their whole URL.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use http::header::PROXY_AUTHENTICATE;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use super::endpoint;
use super::idle::create_http1_server;
use super::intercept::serve_intercepted;
use super::state::Server;
use crate::boundary::authenticator::ProxyClient;
use crate::boundary::denials::render_denial;
use crate::boundary::incoming::IncomingRequest;
use crate::boundary::read_ahead::ReadAhead;
use crate::boundary::response::Body;
use crate::boundary::tunnel::Tunnel;
use crate::boundary::wiring::Boundary;
use crate::sentinel::Denial;
use crate::url::{Authority, Origin};

pub async fn serve_proxy(
    server: Arc<Server>,
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    client: ProxyClient,
) -> io::Result<()> {
    let client = Arc::new(client);
    let service = service_fn(move |request| handle_request(server.clone(), client.clone(), request));
    create_http1_server()
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades()
        .await
        .map_err(io::Error::other)
}

async fn handle_request(
    server: Arc<Server>,
    client: Arc<ProxyClient>,
    request: Request<Incoming>,
) -> Result<Response<Body>, Infallible> {
    let Some(authority) = request.uri().authority() else {
        return Ok(Box::pin(endpoint::handle_request(server, request)).await);
    };
    let boundary = &server.boundary;
    if boundary.authenticator.authenticate_proxy_login(request.headers(), &client).await.is_none() {
        return Ok(render_challenge());
    }
    let tls = matches!(request.uri().scheme_str(), None | Some("https" | "wss"));
    let origin = match authority.as_str().parse::<Authority>() {
        Ok(Authority { host, port }) => Origin { tls, host, port: port.unwrap_or(if tls { 443 } else { 80 }) },
        Err(invalid) => return Ok(render_denial(&Denial::from_malformed_request(invalid.to_string()))),
    };
    Ok(match *request.method() {
        Method::CONNECT => handle_connect(boundary, origin, hyper::upgrade::on(request))
            .await
            .unwrap_or_else(|denial| render_denial(&denial)),
        _ => Box::pin(boundary.pipeline.handle_request(IncomingRequest::from_origin(origin, request))).await,
    })
}

fn render_challenge() -> Response<Body> {
    let denial = Denial::from_missing_login("the proxy needs the user name and password from HTTPS_PROXY");
    let mut response = render_denial(&denial);
    *response.status_mut() = StatusCode::PROXY_AUTHENTICATION_REQUIRED;
    response.headers_mut().insert(PROXY_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"muse\""));
    response
}

async fn handle_connect(
    boundary: &Arc<Boundary>,
    origin: Origin,
    upgrade: OnUpgrade,
) -> Result<Response<Body>, Denial> {
    let snapshot = boundary.load_snapshot()?;
    let Origin { host, port, .. } = origin;
    if boundary.sentinel.inspects_connection(&snapshot, &host, port) {
        let boundary = boundary.clone();
        tokio::spawn(async move { serve_intercepted(boundary, take_socket(upgrade).await?, host, port).await });
    } else {
        let tunnel = Box::pin(Tunnel::open(&boundary.pipeline, &snapshot, &host, port)).await?;
        tokio::spawn(async move { tunnel.copy_bytes(take_socket(upgrade).await?).await });
    }
    Ok(Response::default())
}

/// Takes the socket back from hyper, which saves a layer on every later read and write.
async fn take_socket(upgrade: OnUpgrade) -> io::Result<ReadAhead> {
    let parts = upgrade.await.map_err(io::Error::other)?.downcast::<TokioIo<TcpStream>>();
    let parts = parts.map_err(|_| io::Error::other("the proxy serves only TCP"))?;
    Ok(ReadAhead::new(parts.io.into_inner(), &parts.read_buf))
}
