//! A stream that reports its reads and writes to an observer.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

pub trait Observer {
    /// Called after a read of at least one byte.
    fn record_read(&self);

    /// Called after each write and flush. A flush has no `length`.
    fn record_write(&self, length: Poll<Option<usize>>);

    /// Whether a shutdown is ignored, which leaves the stream open.
    fn ignores_shutdown(&self) -> bool {
        false
    }
}

pub struct Observed<S, O> {
    pub stream: S,
    pub observer: Arc<O>,
    /// Is read before `stream`.
    pub prefix: Bytes,
}

impl<S, O> Observed<S, O> {
    pub fn new(stream: S, observer: Arc<O>) -> Self {
        Self { stream, observer, prefix: Bytes::new() }
    }
}

impl<S: AsyncRead + Unpin, O: Observer> AsyncRead for Observed<S, O> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, output: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let capacity = output.remaining();
        if self.prefix.is_empty() {
            ready!(Pin::new(&mut self.stream).poll_read(cx, output))?;
        } else {
            let length = capacity.min(self.prefix.len());
            output.put_slice(&self.prefix.split_to(length));
        }
        if output.remaining() < capacity {
            self.observer.record_read();
        }
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin, O: Observer> AsyncWrite for Observed<S, O> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context<'_>, all: &[IoSlice]) -> Poll<io::Result<usize>> {
        let length = Pin::new(&mut self.stream).poll_write_vectored(cx, all)?;
        self.observer.record_write(length.map(Some));
        length.map(Ok)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_flush(cx)?;
        self.observer.record_write(poll.map(|()| None));
        poll.map(Ok)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.observer.ignores_shutdown() {
            Poll::Ready(Ok(()))
        } else {
            Pin::new(&mut self.stream).poll_shutdown(cx)
        }
    }
}
