//! A mock server on loopback that records requests. Over TLS it accepts any server name, with HTTP/1.1 or HTTP/2.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{HeaderMap, Request, Response, Version};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot};

static CA: LazyLock<CertifiedIssuer<'static, KeyPair>> = LazyLock::new(|| {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "test servers");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
});

pub fn get_ca_pem() -> String {
    CA.pem()
}

/// Returns a certificate for `name` and the loopback addresses, and its private key.
pub fn issue_certificate(name: &str) -> (rcgen::Certificate, KeyPair) {
    let mut params = CertificateParams::new([name, "localhost", "127.0.0.1", "::1"].map(String::from)).unwrap();
    params.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    (params.signed_by(&key, &CA).unwrap(), key)
}

#[derive(Debug, Clone)]
pub struct RecordedRequest {
    pub version: Version,
    pub method: String,
    pub host: String,
    /// The path and the query.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl RecordedRequest {
    pub fn get_path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    /// The first value of the header `name`, or an empty string if it is absent.
    pub fn get_header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn get_text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

pub struct MockResponse(Response<BoxBody<Bytes, io::Error>>);

/// Sends the frames of a streamed response body. An `Err` aborts the connection.
pub type BodySender = mpsc::UnboundedSender<io::Result<Frame<Bytes>>>;

impl MockResponse {
    /// A response with status 200.
    pub fn from_body(body: impl Into<Bytes>) -> Self {
        Self(Response::new(Full::new(body.into()).map_err(io::Error::other).boxed()))
    }

    pub fn from_json(value: serde_json::Value) -> Self {
        Self::from_body(value.to_string()).with_header("content-type", "application/json")
    }

    /// A response whose body ends when the returned sender is dropped.
    pub fn create_streamed() -> (Self, BodySender) {
        let (sender, frames) = mpsc::unbounded_channel();
        (Self(Response::new(StreamedBody(frames).boxed())), sender)
    }

    pub fn with_status(mut self, status: u16) -> Self {
        *self.0.status_mut() = status.try_into().unwrap();
        self
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.0.headers_mut().append(http::HeaderName::try_from(name).unwrap(), value.parse().unwrap());
        self
    }
}

struct StreamedBody(mpsc::UnboundedReceiver<io::Result<Frame<Bytes>>>);

impl hyper::body::Body for StreamedBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.0.poll_recv(cx)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Plain,
    Http1,
    Http2,
}

/// Stops on drop. Each call of the handler runs on a blocking thread, so it may block.
pub struct MockServer {
    pub address: SocketAddr,
    state: Arc<ServerState>,
    _stop: oneshot::Sender<()>,
}

struct ServerState {
    handler: Box<dyn Fn(&RecordedRequest) -> MockResponse + Send + Sync>,
    recorded: Mutex<Vec<RecordedRequest>>,
    connections: AtomicUsize,
}

impl MockServer {
    pub fn start_tls(handler: impl Fn(&RecordedRequest) -> MockResponse + Send + Sync + 'static) -> Self {
        Self::start("127.0.0.1:0", Transport::Http1, handler)
    }

    pub fn start_plain(handler: impl Fn(&RecordedRequest) -> MockResponse + Send + Sync + 'static) -> Self {
        Self::start("127.0.0.1:0", Transport::Plain, handler)
    }

    pub fn start(
        bind_address: &str,
        transport: Transport,
        handler: impl Fn(&RecordedRequest) -> MockResponse + Send + Sync + 'static,
    ) -> Self {
        let listener = std::net::TcpListener::bind(bind_address).unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let state =
            Arc::new(ServerState { handler: Box::new(handler), recorded: Mutex::default(), connections: 0.into() });
        let (stop, stopped) = oneshot::channel();
        let task_state = state.clone();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.spawn(async move {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                while let Ok((stream, _)) = listener.accept().await {
                    task_state.connections.fetch_add(1, Ordering::SeqCst);
                    tokio::spawn(accept_connection(stream, transport, task_state.clone()));
                }
            });
            let _ = runtime.block_on(stopped);
            runtime.shutdown_background();
        });
        Self { address, state, _stop: stop }
    }

    pub fn list_requests(&self) -> Vec<RecordedRequest> {
        self.state.recorded.lock().unwrap().clone()
    }

    pub fn count_connections(&self) -> usize {
        self.state.connections.load(Ordering::SeqCst)
    }

    /// The `[network]` table that resolves `hosts` to this server and trusts its CA.
    pub fn build_network_table(&self, hosts: &[&str]) -> String {
        let resolve: Vec<_> = hosts.iter().map(|host| format!("\"{host}\" = \"{}\"", self.address)).collect();
        format!("\n[network]\nca_file = \"ca.pem\"\nresolve = {{ {} }}\n", resolve.join(", "))
    }
}

async fn accept_connection(
    stream: tokio::net::TcpStream,
    transport: Transport,
    state: Arc<ServerState>,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    if transport == Transport::Plain {
        return serve_http(stream, false, state).await;
    }
    let start = tokio_rustls::LazyConfigAcceptor::new(Default::default(), stream).await?;
    let (certificate, key) = issue_certificate(start.client_hello().server_name().unwrap_or("localhost"));
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    #[expect(deprecated, reason = "ring is the only provider that is compiled in")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let config = config.unwrap().with_no_client_auth().with_single_cert(vec![certificate.into()], key);
    let mut config = config.unwrap();
    if transport == Transport::Http2 {
        config.alpn_protocols.push(b"h2".into());
    }
    config.alpn_protocols.push(b"http/1.1".into());
    let stream = start.into_stream(config.into()).await?;
    let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
    serve_http(stream, is_http2, state).await
}

async fn serve_http(
    io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    is_http2: bool,
    state: Arc<ServerState>,
) -> io::Result<()> {
    let service = hyper::service::service_fn(move |request| handle_request(request, state.clone()));
    let served = match is_http2 {
        true => http2::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(io), service).await,
        false => http1::Builder::new().serve_connection(TokioIo::new(io), service).await,
    };
    served.map_err(io::Error::other)
}

async fn handle_request(
    request: Request<Incoming>,
    state: Arc<ServerState>,
) -> io::Result<Response<BoxBody<Bytes, io::Error>>> {
    let (head, body) = request.into_parts();
    let host = head.headers.get("host").map(|host| host.to_str().unwrap());
    let recorded = RecordedRequest {
        version: head.version,
        method: head.method.to_string(),
        host: host.or(head.uri.authority().map(|authority| authority.as_str())).unwrap_or_default().to_owned(),
        target: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
        body: body.collect().await.map_err(io::Error::other)?.to_bytes(),
        headers: head.headers,
    };
    state.recorded.lock().unwrap().push(recorded.clone());
    Ok(tokio::task::spawn_blocking(move || (state.handler)(&recorded)).await?.0)
}
