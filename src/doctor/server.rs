//! A TLS server on loopback that accepts one credential.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::secret::random_hex;

/// Reserved for tests, so it names nothing real.
pub const HOST: &str = "doctor.test";

pub struct ProbeServer {
    pub address: SocketAddr,
    pub certificate: String,
    pub credential: String,
    authorized: Arc<AtomicBool>,
}

impl ProbeServer {
    /// Serves until the process ends.
    pub fn start() -> Result<Self, Box<dyn std::error::Error>> {
        let identity = rcgen::generate_simple_self_signed([HOST.to_owned()])?;
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der()).into();
        let chain = vec![identity.cert.der().clone()];
        #[expect(deprecated, reason = "a throwaway credential on loopback needs no post-quantum key exchange")]
        let versions = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = Arc::new(
            versions.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key)?,
        );
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server = Self {
            address: listener.local_addr()?,
            certificate: identity.cert.pem(),
            credential: random_hex(16),
            authorized: Arc::default(),
        };
        let (credential, authorized) = (server.credential.clone(), server.authorized.clone());
        std::thread::Builder::new().spawn(move || {
            for stream in listener.incoming().flatten() {
                // The client reports a failure.
                let _ = serve_connection(stream, config.clone(), &credential, &authorized);
            }
        })?;
        Ok(server)
    }

    /// Whether the credential has arrived since the last call.
    pub fn take_authorized(&self) -> bool {
        self.authorized.swap(false, Ordering::SeqCst)
    }
}

fn serve_connection(
    stream: TcpStream,
    config: Arc<ServerConfig>,
    credential: &str,
    authorized: &AtomicBool,
) -> io::Result<()> {
    let mut stream = StreamOwned::new(ServerConnection::new(config).map_err(io::Error::other)?, stream);
    let head = BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let is_authorized = head.filter(|line| line.ends_with(credential)).count() > 0;
    authorized.fetch_or(is_authorized, Ordering::SeqCst);
    // To git, an empty response is an empty repository.
    let status = if is_authorized { "200 OK" } else { "401 Unauthorized" };
    write!(stream, "HTTP/1.1 {status}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")?;
    stream.conn.send_close_notify();
    stream.flush()
}
