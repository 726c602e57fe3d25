//! What all of a session's connections share.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::boundary::wiring::Boundary;
use crate::error::{Cause, Result};
use crate::sync::lock;

/// Starts serving proxy connections. It is a parameter because that code, through the endpoint, can ask for a listener.
type ProxyStarter = fn(&Arc<Server>, TcpListener) -> Result<()>;

pub struct Server {
    pub boundary: Arc<Boundary>,
    pub endpoint: Endpoint,
    pub runtime: Handle,
    start_proxy: ProxyStarter,
    own_address: Mutex<Option<SocketAddr>>,
}

impl Server {
    pub fn new(boundary: Arc<Boundary>, endpoint: Endpoint, start_proxy: ProxyStarter) -> Result<(Arc<Self>, Runtime)> {
        let runtime = Builder::new_current_thread().enable_all().build().cause(|| "the boundary can't start")?;
        let server =
            Self { boundary, endpoint, runtime: runtime.handle().clone(), start_proxy, own_address: Mutex::default() };
        Ok((Arc::new(server), runtime))
    }

    pub fn shut_down(&self, runtime: Runtime) {
        runtime.block_on(self.boundary.pipeline.tokens.finish_refreshes());
        runtime.shutdown_background();
    }

    /// Where muse's own clients reach the boundary. The agent's listeners may be in another network namespace.
    fn get_own_address(self: &Arc<Self>) -> Result<SocketAddr> {
        let mut own_address = lock(&self.own_address);
        if let Some(address) = *own_address {
            return Ok(address);
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).cause(|| "the boundary can't listen on loopback")?;
        let address = listener.local_addr().cause(|| "the boundary can't listen on loopback")?;
        (self.start_proxy)(self, listener)?;
        Ok(*own_address.insert(address))
    }
}

/// Answers the operations that the boundary doesn't know itself. It runs on a thread that may block, and returns JSON.
pub type Endpoint = fn(&Caller, &str, Value) -> Result<String>;

/// Who is using the endpoint.
pub struct Caller {
    pub(super) server: Arc<Server>,
    /// It holds the agent's token, and not muse's own.
    pub is_agent: bool,
}

impl Caller {
    pub(super) fn new(server: Arc<Server>, is_agent: bool) -> Self {
        Self { server, is_agent }
    }

    pub fn get_boundary(&self) -> &Arc<Boundary> {
        &self.server.boundary
    }

    /// Where this process reaches the boundary.
    pub fn get_own_address(&self) -> Result<SocketAddr> {
        self.server.get_own_address()
    }
}
