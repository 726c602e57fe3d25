//! Opens connections: to a pinned address, through a company proxy, or by name.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use http::HeaderValue;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::address::{AddressPolicy, resolve};
use super::failure::Phase;
use crate::boundary::read_ahead::ReadAhead;
use crate::sentinel::find_pinned_address;
use crate::tls;
use crate::url::{Authority, Origin};
use crate::vault::AppliedState;

/// For the lookup, the connection and the handshake together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long one address has to itself before the next is tried as well (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
const MAX_PROXY_RESPONSE: usize = 16 * 1024;
/// Below the four minutes after which some NAT gateways forget a silent connection.
const KEEPALIVE: Duration = Duration::from_secs(60);

static COMPANY_PROXY: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {
    fn get_socket(&self) -> &TcpStream;
}

impl Duplex for ReadAhead {
    fn get_socket(&self) -> &TcpStream {
        ReadAhead::get_socket(self)
    }
}

impl Duplex for TlsStream<Stream> {
    fn get_socket(&self) -> &TcpStream {
        self.get_ref().0.get_socket()
    }
}

pub type Stream = Box<dyn Duplex>;

pub struct Dialed {
    pub stream: Stream,
    pub host: HeaderValue,
    pub is_http2: bool,
    /// The TLS handshake offered only HTTP/1.1.
    pub is_http1_forced: bool,
    /// The duration of the TLS handshake, which reaches the service also through a proxy.
    pub round_trip_time: Duration,
    /// For plain HTTP through a company proxy: the login that each request carries, if any.
    pub via_proxy: Option<Option<HeaderValue>>,
}

pub struct Dialer {
    pins: BTreeMap<Authority, SocketAddr>,
    ca_pem: Option<String>,
    tls: OnceLock<Arc<ClientConfig>>,
}

impl Dialer {
    pub fn new(applied: &AppliedState) -> Self {
        Self { pins: applied.config.network.resolve.clone(), ca_pem: applied.ca_pem.clone(), tls: OnceLock::new() }
    }

    /// The address that `[network] resolve` gives.
    fn find_pin(&self, origin: &Origin) -> Option<SocketAddr> {
        find_pinned_address(&self.pins, origin)
    }

    /// After a failure or a timeout, `phase` says how far the connection got.
    pub async fn dial(
        &self,
        origin: &Origin,
        address_policy: AddressPolicy,
        needs_http1: bool,
        phase: &mut Phase,
    ) -> io::Result<Dialed> {
        let host = HeaderValue::try_from(origin.authority()).map_err(io::Error::other)?;
        run_with_timeout(async {
            if origin.tls {
                let stream = self.open_tunnel(origin, address_policy, phase).await?;
                *phase = Phase::Tls;
                let started_at = Instant::now();
                let stream = self.handshake(origin, stream, needs_http1).await?;
                let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
                return Ok(Dialed {
                    stream: Box::new(stream),
                    host,
                    is_http2,
                    is_http1_forced: needs_http1,
                    round_trip_time: started_at.elapsed(),
                    via_proxy: None,
                });
            }
            let (stream, via_proxy) = match self.find_proxy(origin) {
                Some(proxy) => (self.connect_to_proxy(&proxy, phase).await?, Some(proxy.basic_auth().cloned())),
                None => (self.connect(origin, address_policy, phase).await?, None),
            };
            Ok(Dialed {
                stream,
                host,
                is_http2: false,
                is_http1_forced: false,
                round_trip_time: Duration::ZERO,
                via_proxy,
            })
        })
        .await
    }

    /// A stream of bytes to the origin's host and port.
    pub async fn open_tunnel(
        &self,
        origin: &Origin,
        address_policy: AddressPolicy,
        phase: &mut Phase,
    ) -> io::Result<Stream> {
        run_with_timeout(async {
            let Some(proxy) = self.find_proxy(origin) else { return self.connect(origin, address_policy, phase).await };
            let mut stream = self.connect_to_proxy(&proxy, phase).await?;
            ask_proxy_to_connect(&mut stream, origin, proxy.basic_auth()).await?;
            Ok(stream)
        })
        .await
    }

    fn find_proxy(&self, origin: &Origin) -> Option<Intercept> {
        let is_direct = origin.host.is_loopback() || self.find_pin(origin).is_some();
        COMPANY_PROXY.intercept(&origin.to_string().parse().ok().filter(|_| !is_direct)?)
    }

    async fn connect_to_proxy(&self, proxy: &Intercept, phase: &mut Phase) -> io::Result<Stream> {
        *phase = Phase::Proxy;
        let tls = match proxy.uri().scheme_str() {
            Some("http") => false,
            Some("https") => true,
            _ => return Err(io::Error::other("the proxy variables must name an http:// or https:// proxy")),
        };
        let authority = proxy.uri().authority().map_or("", |authority| authority.as_str());
        let origin = Origin::parse(tls, authority).map_err(io::Error::other)?;
        let connect = async {
            let stream = self.connect(&origin, AddressPolicy::Anywhere, &mut Phase::Dns).await?;
            Ok(if tls { Box::new(self.handshake(&origin, stream, true).await?) } else { stream })
        };
        connect.await.map_err(|cause: io::Error| io::Error::other(format!("the proxy {origin} failed: {cause}")))
    }

    async fn connect(&self, origin: &Origin, address_policy: AddressPolicy, phase: &mut Phase) -> io::Result<Stream> {
        let addresses = match self.find_pin(origin) {
            Some(address) => vec![address],
            None => resolve(origin, address_policy).await?,
        };
        *phase = Phase::Tcp;
        tracing::debug!(?addresses, "opening a TCP connection");
        let socket = connect_to_fastest(addresses).await?;
        socket.set_nodelay(true)?;
        rustix::net::sockopt::set_socket_keepalive(&socket, true)?;
        rustix::net::sockopt::set_tcp_keepidle(&socket, KEEPALIVE)?;
        Ok(Box::new(ReadAhead::new(socket, &[])))
    }

    async fn handshake(&self, origin: &Origin, stream: Stream, needs_http1: bool) -> io::Result<TlsStream<Stream>> {
        let config = self.tls.get_or_init(|| Arc::new(tls::client_config(self.ca_pem.as_deref())));
        let protocols = ["h2", "http/1.1"][usize::from(needs_http1)..].iter().map(|name| name.as_bytes().to_vec());
        let name = ServerName::try_from(origin.host.bare()).map_err(io::Error::other)?;
        TlsConnector::from(config.clone()).with_alpn(protocols.collect()).connect(name, stream).await
    }
}

async fn run_with_timeout<T>(work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let late = |_| io::Error::new(io::ErrorKind::TimedOut, "no connection after 30 seconds");
    tokio::time::timeout(CONNECT_TIMEOUT, work).await.map_err(late)?
}

/// Races the addresses, so that a broken IPv6 route costs a moment and not the whole timeout.
async fn connect_to_fastest(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    let mut attempts = JoinSet::new();
    let mut failure = None;
    let mut untried = addresses.into_iter();
    loop {
        if let Some(address) = untried.next() {
            attempts.spawn(TcpStream::connect(address));
        }
        tokio::select! {
            attempt = attempts.join_next() => match attempt.transpose()? {
                Some(Ok(socket)) => return Ok(socket),
                Some(Err(cause)) => drop(failure.get_or_insert(cause)),
                None => return Err(failure.unwrap_or_else(|| io::Error::other("the name has no address"))),
            },
            () = tokio::time::sleep(HEAD_START), if untried.len() > 0 => {}
        }
    }
}

async fn ask_proxy_to_connect(proxy: &mut Stream, origin: &Origin, login: Option<&HeaderValue>) -> io::Result<()> {
    let target = format!("{}:{}", origin.host, origin.port);
    let login = login.and_then(|login| login.to_str().ok()).map(|login| format!("Proxy-Authorization: {login}\r\n"));
    let request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", login.unwrap_or_default());
    proxy.write_all(request.as_bytes()).await?;
    proxy.flush().await?;
    // A byte at a time, because what follows the head belongs to the tunnel.
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_PROXY_RESPONSE {
        head.push(proxy.read_u8().await?);
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut response = httparse::Response::new(&mut headers);
    match (response.parse(&head), response.code) {
        (Ok(httparse::Status::Complete(_)), Some(200..300)) => Ok(()),
        _ if head.len() == MAX_PROXY_RESPONSE => Err(io::Error::other("the proxy's answer to CONNECT is over 16 KiB")),
        (_, Some(status)) => Err(io::Error::other(format!("the proxy answered CONNECT with status {status}"))),
        (_, None) => Err(io::Error::other("the proxy's answer to CONNECT is not HTTP")),
    }
}

/// Whether the TLS handshake failed because the service supports none of the offered HTTP versions.
pub fn is_protocol_rejected(cause: &io::Error) -> bool {
    let cause = cause.get_ref().and_then(|inner| inner.downcast_ref());
    matches!(cause, Some(rustls::Error::AlertReceived(rustls::AlertDescription::NoApplicationProtocol)))
}
