//! `publish_ports`. A run listens on the machine's port only while a server inside does, so runs can share a config.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::net::sockopt::{set_socket_reuseaddr, socket_acceptconn};
use rustix::net::{AddressFamily, Shutdown, SocketFlags, SocketType, bind, listen, shutdown, socket_with};

use crate::error::{Cause, Result};
use crate::sandbox::backend::linux::listeners::ListenerTable;
use crate::sandbox::network::relay;
use crate::sandbox::notes::NoteSender;

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How long a port stays published without a server, as between `bind` and `listen` or during a restart.
const RELEASE_DELAY: Duration = Duration::from_secs(1);

struct PublishedPort {
    port: u16,
    /// A socket of the machine's network namespace.
    listener: TcpListener,
    last_used: Instant,
}

#[derive(Clone, Default)]
pub struct PublishedPorts(Arc<Mutex<Vec<PublishedPort>>>);

impl PublishedPorts {
    /// Must be called outside the network namespace.
    pub fn create_sockets(ports: &BTreeSet<u16>) -> Result<Self> {
        let create = |port: &u16| PublishedPort::new(*port).cause(|| format!("can't publish port {port}"));
        Ok(Self(Arc::new(Mutex::new(ports.iter().map(create).collect::<Result<_>>()?))))
    }

    /// Publishes `port` before a server inside can report that it is ready. The polling thread retries a failure.
    pub fn handle_bind(&self, port: u16) {
        let mut ports = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = ports.iter_mut().find(|it| it.port == port).map(PublishedPort::start_listening);
    }

    pub fn start_polling(self, notes: NoteSender) -> Result<()> {
        let poll_servers = move || {
            let table = ListenerTable::new();
            loop {
                thread::sleep(POLL_INTERVAL);
                let mut ports = self.0.lock().unwrap_or_else(PoisonError::into_inner);
                ports.iter_mut().for_each(|port| port.follow_server(&table, &notes));
            }
        };
        thread::Builder::new().spawn(poll_servers).map(drop).cause(|| "can't publish ports")
    }
}

impl PublishedPort {
    fn new(port: u16) -> rustix::io::Result<Self> {
        let socket = socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        // With this option a bound socket conflicts with another only while one of them listens.
        set_socket_reuseaddr(&socket, true)?;
        match bind(&socket, &SocketAddr::from((Ipv4Addr::LOCALHOST, port))) {
            Ok(()) | Err(Errno::ADDRINUSE) => Ok(Self { port, listener: socket.into(), last_used: Instant::now() }),
            Err(errno) => Err(errno),
        }
    }

    fn follow_server(&mut self, table: &ListenerTable, notes: &NoteSender) {
        let (port, addresses) = (self.port, [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()]);
        if addresses.into_iter().all(|ip| table.find_listeners((ip, port).into()).is_empty()) {
            if self.last_used.elapsed() > RELEASE_DELAY {
                // Stops listening, and ends the relay's `accept`. Open connections continue.
                let _ = shutdown(&self.listener, Shutdown::Read);
            }
        } else if let Err(error) = self.start_listening() {
            let text = format!("{error}; the server works inside, and is published as soon as the port is free");
            notes.send_note(&port.to_string(), &text);
        }
    }

    fn start_listening(&mut self) -> Result<()> {
        self.last_used = Instant::now();
        if socket_acceptconn(&self.listener) == Ok(true) {
            return Ok(());
        }
        let describe_failure = || format!("can't publish port {}", self.port);
        match bind(&self.listener, &SocketAddr::from((Ipv4Addr::LOCALHOST, self.port))) {
            // EINVAL: it is bound already.
            Ok(()) | Err(Errno::INVAL) => listen(&self.listener, libc::SOMAXCONN),
            Err(errno) => Err(errno),
        }
        .cause(describe_failure)?;
        relay::start(self.listener.try_clone().cause(describe_failure)?, self.port)
    }
}
