//! Accepts connections and works out which service each one is meant for.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use super::intercept::{Destination, HANDSHAKE_TIMEOUT, TLS_HANDSHAKE, serve_http, serve_tls};
use super::proxy::serve_proxy;
use super::state::Server;
use crate::boundary::authenticator::ProxyClient;
use crate::boundary::read_ahead::ReadAhead;
use crate::boundary::tunnel::tunnel_connection;
use crate::boundary::wiring::Boundary;
use crate::error::{Cause, Result};
use crate::url::Host;

/// A burst of connections waits here while the boundary is busy with handshakes.
const BACKLOG: i32 = 4096;
/// After this many connections the limit on open files is raised. By then the agent has started with the usual one.
const BUSY_CONNECTION_COUNT: u64 = 64;

/// What a listener is for.
#[derive(Debug, Clone)]
pub enum ListenerKind {
    /// CONNECT, plain proxying and the session endpoint.
    Proxy,
    /// Clients that believe they reach a service on this port. SNI or the Host header names it.
    Transparent(u16),
    /// One `[egress] tunnel` target.
    Tunnel(Host, u16),
}

pub fn start_listener(server: &Arc<Server>, listener: std::net::TcpListener, kind: ListenerKind) -> Result<()> {
    let _inside = server.runtime.enter();
    let _ = rustix::net::listen(&listener, BACKLOG);
    let listener = listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener));
    server.runtime.spawn(accept_connections(server.clone(), listener.cause(|| "the boundary can't listen")?, kind));
    Ok(())
}

async fn accept_connections(server: Arc<Server>, listener: TcpListener, kind: ListenerKind) {
    for accepted in 1..=u64::MAX {
        if accepted == BUSY_CONNECTION_COUNT {
            let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
            let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        }
        match listener.accept().await {
            Ok((socket, _)) => drop(tokio::spawn(serve_connection(server.clone(), socket, kind.clone()))),
            // Out of descriptors: the connection waits in the backlog until some close.
            Err(_) => sleep(Duration::from_millis(20)).await,
        }
    }
}

async fn serve_connection(server: Arc<Server>, socket: TcpStream, kind: ListenerKind) -> io::Result<()> {
    socket.set_nodelay(true)?;
    match kind {
        ListenerKind::Proxy => {
            let client = ProxyClient::from_socket(&socket);
            Box::pin(serve_proxy(server, socket, client)).await
        }
        ListenerKind::Transparent(port) => Box::pin(serve_transparent(server.boundary.clone(), socket, port)).await,
        ListenerKind::Tunnel(host, port) => {
            Box::pin(tunnel_connection(&server.boundary.pipeline, &host, port, socket)).await
        }
    }
}

async fn serve_transparent(boundary: Arc<Boundary>, socket: TcpStream, port: u16) -> io::Result<()> {
    let dialled = Host::Address(socket.local_addr()?.ip().to_canonical());
    let mut stream = ReadAhead::new(socket, &[]);
    if stream.peek().await? != TLS_HANDSHAKE {
        return Box::pin(serve_http(boundary, stream, false, Destination { tls: false, host: None, port })).await;
    }
    let host = Box::pin(timeout(HANDSHAKE_TIMEOUT, read_server_name(&mut stream))).await??;
    if let Some(host) = &host
        && boundary.load_snapshot().is_ok_and(|snapshot| snapshot.routes.find_tunnel(host, port).is_some())
    {
        return Box::pin(tunnel_connection(&boundary.pipeline, host, port, stream)).await;
    }
    serve_tls(boundary, stream, host.clone().unwrap_or(dialled), Destination { tls: true, host, port }).await
}

/// The name in the client's hello, which stays unread so that it can still be tunnelled.
async fn read_server_name(stream: &mut ReadAhead) -> io::Result<Option<Host>> {
    let mut acceptor = rustls::server::Acceptor::default();
    let mut fed = 0;
    loop {
        fed += acceptor.read_tls(&mut stream.peek_from(fed).await?)?;
        if let Some(hello) = acceptor.accept().map_err(|(cause, _)| io::Error::other(cause))? {
            return hello.client_hello().server_name().map(str::parse).transpose().map_err(io::Error::other);
        }
    }
}
