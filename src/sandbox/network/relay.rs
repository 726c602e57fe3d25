//! Carries `host_ports` and `publish_ports` between network namespaces.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread::{self, Builder};
use std::time::Duration;

use crate::error::{Cause, Result};

/// Joins each connection to `port` on the loopback of the calling process, until `listener` is shut down.
pub fn start(listener: TcpListener, port: u16) -> Result<()> {
    let accept = move || {
        for client in listener.incoming() {
            if client.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::InvalidInput) {
                return;
            }
            if client.and_then(|client| Builder::new().spawn(move || join(&client, port))).is_err() {
                // Out of descriptors or threads, until other connections end.
                thread::sleep(Duration::from_millis(50));
            }
        }
    };
    Builder::new().spawn(accept).map(drop).cause(|| format!("can't relay port {port}"))
}

fn join(client: &TcpStream, port: u16) -> io::Result<()> {
    let loopback: [SocketAddr; 2] = [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    let server = TcpStream::connect(&loopback[..])?;
    thread::scope(|scope| {
        Builder::new().spawn_scoped(scope, || pour(client, &server))?;
        pour(&server, client)
    })
}

fn pour(mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
    let copied = to.set_nodelay(true).and_then(|()| io::copy(&mut from, &mut to));
    to.shutdown(if copied.is_ok() { Shutdown::Write } else { Shutdown::Both })
}
