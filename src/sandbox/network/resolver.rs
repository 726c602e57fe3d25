//! The stub resolver. It answers from the policy and asks nobody, so a lookup carries nothing out.

use std::collections::BTreeSet;
use std::io;
use std::net::Ipv4Addr;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::net::SocketType;
use rustix::net::sockopt::socket_type;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::time::{sleep, timeout};

use crate::error::{Cause, Result};
use crate::url::Host;

const HEADER: usize = 12;
const TYPE_A_CLASS_IN: [u8; 4] = [0, 1, 0, 1];
const NO_SUCH_NAME: u8 = 3;
const MAX_REMEMBERED: usize = 100;
const MAX_QUERY_BYTES: usize = 512;
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(30);

type Responder = Arc<dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync>;

/// The names that were asked for and are not allowed.
#[derive(Clone, Default)]
pub struct Unknown(Arc<Mutex<BTreeSet<Host>>>);

impl Unknown {
    pub fn take(&self) -> BTreeSet<Host> {
        self.0.lock().map(|mut names| std::mem::take(&mut *names)).unwrap_or_default()
    }

    fn remember(&self, name: &Host) {
        if let Some(mut names) = self.0.lock().ok().filter(|names| names.len() < MAX_REMEMBERED) {
            names.insert(name.clone());
        }
    }
}

/// Answers lookups on `runtime`. `socket` is a UDP socket or a TCP listener.
pub fn start(
    runtime: &tokio::runtime::Handle,
    socket: OwnedFd,
    lookup: impl Fn(&Host) -> Option<Ipv4Addr> + Send + Sync + 'static,
) -> Result<Unknown> {
    let _entered = runtime.enter();
    let unknown = Unknown::default();
    let noted = unknown.clone();
    let respond: Responder =
        Arc::new(move |query| build_response(query, |name| lookup(name).or_else(|| (noted.remember(name), None).1)));
    let spawn_server = || -> io::Result<()> {
        rustix::io::ioctl_fionbio(&socket, true)?;
        if socket_type(&socket)? == SocketType::STREAM {
            runtime.spawn(serve_tcp(TcpListener::from_std(socket.into())?, respond));
        } else {
            runtime.spawn(serve_udp(UdpSocket::from_std(socket.into())?, respond));
        }
        Ok(())
    };
    spawn_server().map(|()| unknown).cause(|| "can't start the resolver")
}

async fn serve_udp(socket: UdpSocket, respond: Responder) {
    let mut query = [0; MAX_QUERY_BYTES];
    while let Ok((length, client)) = socket.recv_from(&mut query).await {
        if let Some(response) = respond(&query[..length]) {
            let _ = socket.send_to(&response, client).await;
        }
    }
}

async fn serve_tcp(listener: TcpListener, respond: Responder) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(timeout(CONNECTION_TIMEOUT, serve_stream(stream, respond.clone())))),
            // No descriptor is free until another connection ends.
            Err(_) => sleep(Duration::from_millis(20)).await,
        }
    }
}

/// Over TCP each message follows its 16-bit length.
async fn serve_stream(mut stream: TcpStream, respond: Responder) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut buffer = [0; MAX_QUERY_BYTES];
    while let Some(query) = buffer.get_mut(..usize::from(stream.read_u16().await?)) {
        stream.read_exact(query).await?;
        let Some(response) = respond(query) else { break };
        stream.write_all(&[&(response.len() as u16).to_be_bytes(), &response[..]].concat()).await?;
    }
    Ok(())
}

/// The reply to a DNS query, or `None` for what is not a query with one question.
pub fn build_response(query: &[u8], lookup: impl FnOnce(&Host) -> Option<Ipv4Addr>) -> Option<Vec<u8>> {
    let (header, question) = query.split_first_chunk::<HEADER>()?;
    let is_standard_query = header[2] & 0xf8 == 0;
    if !is_standard_query || header[4..6] != [0, 1] {
        return None;
    }
    let (name, rest) = read_name(question)?;
    let (kind, rest) = rest.split_first_chunk::<4>()?;
    let address = name.and_then(|name| lookup(&name));
    // An allowed name has no other records, so a client that asks for IPv6 falls back at once.
    let record = address.filter(|_| *kind == TYPE_A_CLASS_IN);

    let mut reply = query[..query.len() - rest.len()].to_vec();
    let (response_and_authoritative, recursion_desired, recursion_available) = (0x84, header[2] & 1, 0x80);
    reply[2] = response_and_authoritative | recursion_desired;
    reply[3] = recursion_available | if address.is_some() { 0 } else { NO_SUCH_NAME };
    reply[6..HEADER].copy_from_slice(&[0, record.is_some().into(), 0, 0, 0, 0]);
    if let Some(address) = record {
        let (name_of_question, one_minute, four_bytes) = ([0xc0, HEADER as u8], [0, 0, 0, 60], [0, 4]);
        reply.extend([&name_of_question[..], kind, &one_minute, &four_bytes, &address.octets()].concat());
    }
    Some(reply)
}

/// The host that the labels spell, if they spell one, and what follows them. A question has nothing to point back to.
fn read_name(mut bytes: &[u8]) -> Option<(Option<Host>, &[u8])> {
    let mut name = Vec::new();
    let mut is_plain = true;
    loop {
        let (&length, rest) = bytes.split_first().filter(|(length, _)| **length < 64 && name.len() < 255)?;
        let (label, rest) = rest.split_at_checked(length.into())?;
        if label.is_empty() {
            let host = str::from_utf8(&name).ok().filter(|_| is_plain).and_then(|name| name.parse().ok());
            return Some((host, rest));
        }
        is_plain &= !label.contains(&b'.');
        name.extend(label.iter().chain(b"."));
        bytes = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(name: &[u8], kind: u8) -> Option<Vec<u8>> {
        let query = [&[7, 9, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0], name, &[0, kind, 0, 1]].concat();
        build_response(&query, |host| (host.to_string() == "api.test").then_some(Ipv4Addr::new(127, 77, 0, 1)))
    }

    #[test]
    fn an_allowed_name_has_one_address_in_any_letter_case() {
        let reply = ask(b"\x03ApI\x04test\0", 1).unwrap();
        assert_eq!(reply[..8], [7, 9, 0x85, 0x80, 0, 1, 0, 1]);
        assert!(reply.ends_with(&[127, 77, 0, 1]));
        assert_eq!(ask(b"\x03api\x04test\0", 28).unwrap()[3..8], [0x80, 0, 1, 0, 0]);
    }

    #[test]
    fn other_names_do_not_exist() {
        for name in [&b"\x05other\x04test\0"[..], b"\x08api.test\0", b"\0", b"\x02\xff\xfe\0"] {
            assert_eq!(ask(name, 1).unwrap()[3..8], [0x83, 0, 1, 0, 0]);
        }
    }

    #[test]
    fn pointers_and_cut_queries_get_no_reply() {
        assert_eq!(ask(b"\xc0\x0c", 1), None);
        assert_eq!(ask(b"\x3fapi", 1), None);
        assert_eq!(build_response(&[0; 11], |_| None), None);
    }
}
