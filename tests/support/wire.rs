//! An HTTP/1.1 client and server on raw sockets, for malformed, partial and unbounded messages.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Concurrent tests hold more descriptors than the usual soft limit of 1,024.
fn raise_open_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.map(|current| current.max(8192).min(maximum.unwrap_or(u64::MAX)));
    setrlimit(Resource::Nofile, Rlimit { current, maximum }).unwrap();
}

/// Starts a server that reads each request head, then passes it and the socket to `handler`.
pub fn start_raw_server(handler: impl Fn(&str, TcpStream) -> io::Result<()> + Send + Sync + 'static) -> SocketAddr {
    raise_open_file_limit();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, handler) = (listener.local_addr().unwrap(), Arc::new(handler));
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let handler = handler.clone();
            thread::spawn(move || handler(&read_head(&socket)?, socket));
        }
    });
    address
}

pub fn read_head(mut socket: &TcpStream) -> io::Result<String> {
    let (mut head, mut byte) = (String::new(), [0]);
    while !head.ends_with("\r\n\r\n") {
        socket.read_exact(&mut byte)?;
        head.push(byte[0].into());
    }
    Ok(head)
}

/// Writes `prefix`, then repeats `chunk` until the peer closes the connection.
pub fn write_until_closed(socket: &mut TcpStream, prefix: &str, chunk: &str) -> io::Result<()> {
    socket.write_all(prefix.as_bytes())?;
    let chunks = chunk.repeat(65_536_usize.div_ceil(chunk.len()));
    loop {
        socket.write_all(chunks.as_bytes())?;
    }
}

pub struct Connection(BufReader<TcpStream>);

#[derive(Debug)]
pub struct RawResponse {
    pub status: u16,
    /// The status line and headers, lowercased.
    pub head: String,
    pub body: String,
}

impl RawResponse {
    /// Asserts that the status is `status` and the body contains `text`.
    #[track_caller]
    pub fn assert_matches(&self, status: u16, text: &str) {
        assert!(self.status == status && self.body.contains(text), "{}{:.600}", self.head, self.body);
    }
}

impl Connection {
    pub fn new(stream: TcpStream) -> Self {
        raise_open_file_limit();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        Self(BufReader::new(stream))
    }

    /// Sends `prefix`, then repeats `chunk` until a response arrives.
    pub fn send_unbounded_request(mut self, prefix: &str, chunk: &str) -> RawResponse {
        let mut stream = self.0.get_ref().try_clone().unwrap();
        let (prefix, chunk) = (prefix.to_owned(), chunk.to_owned());
        thread::spawn(move || write_until_closed(&mut stream, &prefix, &chunk));
        let response = self.read_response().unwrap();
        let _ = self.0.get_ref().shutdown(Shutdown::Both);
        response
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.get_mut().write_all(bytes)
    }

    pub fn send_request(&mut self, request: &[u8]) -> io::Result<RawResponse> {
        self.send_bytes(request)?;
        self.read_response()
    }

    pub fn read_response(&mut self) -> io::Result<RawResponse> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        self.0.read_exact(&mut body)?;
        Ok(RawResponse { status: head[9..12].parse().unwrap(), head, body: String::from_utf8(body).unwrap() })
    }

    /// Reads until EOF or a reset. Returns false on timeout.
    pub fn is_closed(&mut self) -> bool {
        io::copy(&mut self.0, &mut io::sink())
            .map_or_else(|error| error.kind() == io::ErrorKind::ConnectionReset, |_| true)
    }
}
