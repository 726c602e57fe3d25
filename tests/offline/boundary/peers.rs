//! An origin and a client in the test's own runtime, in either HTTP version, with control over each frame.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{HeaderMap, Request, Response, Version};
use http_body_util::BodyExt;
use hyper::body::{Frame, Incoming};
use hyper::{client, server};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_rustls::client::TlsStream;
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::*;
use crate::support::build_http_connector;
use crate::support::fixtures::limits::Agent;
use crate::support::server::{BodySender, get_ca_pem, issue_certificate};

pub const VERSIONS: [Version; 2] = [Version::HTTP_11, Version::HTTP_2];

/// A body of unknown length, unless its message has a Content-Length.
pub struct ChannelBody(Option<mpsc::UnboundedReceiver<io::Result<Frame<Bytes>>>>);

impl ChannelBody {
    pub const ABSENT: Self = Self(None);

    /// It ends when the sender is dropped.
    pub fn create_with_sender() -> (Self, BodySender) {
        let (sender, frames) = mpsc::unbounded_channel();
        (Self(Some(frames)), sender)
    }

    pub fn from_bytes(bytes: &[u8], trailers: Option<HeaderMap>) -> Self {
        let (body, sender) = Self::create_with_sender();
        let frames = bytes.chunks(5000).map(|chunk| Frame::data(Bytes::copy_from_slice(chunk)));
        frames.chain(trailers.map(Frame::trailers)).for_each(|frame| sender.send(Ok(frame)).unwrap());
        body
    }
}

impl hyper::body::Body for ChannelBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.0.as_mut().map_or(Poll::Ready(None), |frames| frames.poll_recv(cx))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_none()
    }
}

/// Runs `test` in a new runtime, and fails if it hangs.
pub fn run_async(test: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(std::time::Duration::from_secs(240), test).await }).unwrap();
}

#[expect(deprecated, reason = "ring is the only provider that is compiled in")]
fn get_provider() -> Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

fn get_alpn_protocols(version: Version) -> Vec<Vec<u8>> {
    vec![if version == Version::HTTP_2 { "h2" } else { "http/1.1" }.into()]
}

pub fn build_server_config(version: Version) -> Arc<rustls::ServerConfig> {
    let (certificate, key) = issue_certificate(HOST);
    let builder = rustls::ServerConfig::builder_with_provider(get_provider()).with_safe_default_protocol_versions();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let mut config = builder.unwrap().with_no_client_auth().with_single_cert(vec![certificate.into()], key).unwrap();
    config.alpn_protocols = get_alpn_protocols(version);
    Arc::new(config)
}

/// Serves [`HOST`] over TLS. `handler` gets each request before its body is read.
pub async fn start_origin<F: Future<Output = Response<ChannelBody>> + Send + 'static>(
    version: Version,
    handler: impl Fn(Request<Incoming>) -> F + Clone + Send + 'static,
) -> SocketAddr {
    let (acceptor, listener) =
        (TlsAcceptor::from(build_server_config(version)), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            socket.set_nodelay(true).unwrap();
            let (handshake, handler) = (acceptor.accept(socket), handler.clone());
            let service = hyper::service::service_fn(move |request| {
                let response = handler(request);
                async { Ok::<_, Infallible>(response.await) }
            });
            tokio::spawn(async move {
                let Ok(io) = handshake.await.map(TokioIo::new) else { return };
                let _ = match version {
                    Version::HTTP_2 => {
                        server::conn::http2::Builder::new(TokioExecutor::new()).serve_connection(io, service).await
                    }
                    _ => server::conn::http1::Builder::new().serve_connection(io, service).await,
                };
            });
        }
    });
    address
}

/// Applies the connector `api` with `rules` for all of [`HOST`], which resolves to `origin`.
pub fn create_environment(origin: SocketAddr, rules: &str) -> TestEnvironment {
    let connector = build_http_connector(&format!("https://{HOST}"), rules);
    TestEnvironment::with_config(&format!(
        "[network]\nca_file = 'ca.pem'\nresolve = {{ '{HOST}' = '{origin}' }}\n{connector}"
    ))
}

async fn start_tls(socket: TcpStream, ca_pem: &str, version: Version) -> TlsStream<TcpStream> {
    socket.set_nodelay(true).unwrap();
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(ca_pem.as_bytes()).flatten());
    let builder = rustls::ClientConfig::builder_with_provider(get_provider()).with_safe_default_protocol_versions();
    let mut config = builder.unwrap().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = get_alpn_protocols(version);
    TlsConnector::from(Arc::new(config)).connect(HOST.try_into().unwrap(), socket).await.unwrap()
}

/// A TLS connection to [`HOST`] through the proxy of `agent`.
pub async fn open_tunnel(agent: &Agent, version: Version) -> TlsStream<TcpStream> {
    let mut socket = TcpStream::connect(agent.variables["MUSE_SESSION"].trim_start_matches("http://")).await.unwrap();
    let request = agent.build_head(&format!("CONNECT {HOST}:443"), "\r\n");
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut response = Vec::new();
    while !response.ends_with(b"\r\n\r\n") {
        response.push(socket.read_u8().await.unwrap());
    }
    start_tls(socket, &std::fs::read_to_string(&agent.variables["SSL_CERT_FILE"]).unwrap(), version).await
}

pub struct Client {
    sender: Sender,
    authorization: String,
}

enum Sender {
    Http1(client::conn::http1::SendRequest<ChannelBody>),
    Http2(client::conn::http2::SendRequest<ChannelBody>),
}

#[derive(Debug)]
pub struct ReceivedResponse {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub trailers: Option<HeaderMap>,
}

impl Client {
    pub async fn connect_directly(origin: SocketAddr, version: Version) -> Self {
        let stream = start_tls(TcpStream::connect(origin).await.unwrap(), &get_ca_pem(), version).await;
        Self::from_stream(stream, version, TOKEN).await
    }

    pub async fn connect_through(agent: &Agent, version: Version) -> Self {
        Self::from_stream(open_tunnel(agent, version).await, version, &agent.variables["API_KEY"]).await
    }

    async fn from_stream(stream: TlsStream<TcpStream>, version: Version, token: &str) -> Self {
        let sender = if version == Version::HTTP_2 {
            let (sender, driver) =
                client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(stream)).await.unwrap();
            tokio::spawn(driver);
            Sender::Http2(sender)
        } else {
            let (sender, driver) = client::conn::http1::handshake(TokioIo::new(stream)).await.unwrap();
            tokio::spawn(driver);
            Sender::Http1(sender)
        };
        Self { sender, authorization: format!("Bearer {token}") }
    }

    /// The URI of `request` is only a path and a query.
    pub async fn send_request(&mut self, mut request: Request<ChannelBody>) -> hyper::Result<Response<Incoming>> {
        request.headers_mut().insert("authorization", self.authorization.parse().unwrap());
        match &mut self.sender {
            Sender::Http1(sender) => {
                request.headers_mut().insert("host", HOST.parse().unwrap());
                sender.ready().await?;
                sender.send_request(request).await
            }
            Sender::Http2(sender) => {
                *request.uri_mut() = format!("https://{HOST}{}", request.uri()).parse().unwrap();
                sender.send_request(request).await
            }
        }
    }

    pub async fn fetch_response(&mut self, request: Request<ChannelBody>) -> hyper::Result<ReceivedResponse> {
        let (head, body) = self.send_request(request).await?.into_parts();
        let body = body.collect().await?;
        let trailers = body.trailers().cloned();
        Ok(ReceivedResponse { status: head.status.as_u16(), headers: head.headers, body: body.to_bytes(), trailers })
    }
}
