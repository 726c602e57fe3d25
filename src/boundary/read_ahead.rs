//! A socket that reads in large pieces while data pours in, and holds no buffer while it is idle.
//!
//! rustls asks for 4 KiB at a time, which would make a system call of each.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

const PIECE: usize = 128 * 1024;

pub struct ReadAhead {
    socket: TcpStream,
    ahead: BytesMut,
    /// The last read left more behind.
    pouring: bool,
}

impl ReadAhead {
    /// `already_read` is given out before anything from the socket.
    pub fn new(socket: TcpStream, already_read: &[u8]) -> Self {
        Self { socket, ahead: already_read.into(), pouring: false }
    }

    pub fn get_socket(&self) -> &TcpStream {
        &self.socket
    }

    /// The next byte, which stays unread.
    pub async fn peek(&mut self) -> io::Result<u8> {
        Ok(self.peek_from(0).await?[0])
    }

    /// The unread bytes from `offset` on, of which there is at least one. They stay unread.
    pub async fn peek_from(&mut self, offset: usize) -> io::Result<&[u8]> {
        while self.ahead.len() <= offset {
            self.ahead.reserve(2048);
            if self.socket.read_buf(&mut self.ahead).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(&self.ahead[offset..])
    }
}

impl AsyncRead for ReadAhead {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, out: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let Self { socket, ahead, pouring } = self.get_mut();
        if ahead.is_empty() && *pouring && out.remaining() < PIECE / 2 {
            ahead.reserve(PIECE);
            let read = pin!(socket.read_buf(ahead)).poll(cx);
            if read.is_pending() {
                (*ahead, *pouring) = (BytesMut::new(), false);
            }
            ready!(read)?;
        } else if ahead.is_empty() {
            *ahead = BytesMut::new();
            ready!(Pin::new(socket).poll_read(cx, out))?;
            *pouring = out.remaining() == 0;
            return Poll::Ready(Ok(()));
        }
        let length = out.remaining().min(ahead.len());
        out.put_slice(&ahead[..length]);
        ahead.advance(length);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for ReadAhead {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(cx, bytes)
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context<'_>, all: &[IoSlice]) -> Poll<io::Result<usize>> {
        match all {
            // `send` skips the file layer that `writev` passes through.
            [only] => Pin::new(&mut self.socket).poll_write(cx, only),
            _ => Pin::new(&mut self.socket).poll_write_vectored(cx, all),
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}
