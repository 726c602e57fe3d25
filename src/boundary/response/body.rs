//! The body of a response to a client.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hyper::body::{Frame, SizeHint};

use crate::boundary::in_flight::Download;

pub enum Body {
    Whole(Bytes),
    Relayed(Download),
    /// `None` once it has ended.
    Generated(Option<ChunkFuture>),
}

/// A chunk, and the future of the next one unless it is the last.
type ChunkResult = io::Result<(Bytes, Option<ChunkFuture>)>;

pub struct ChunkFuture(pub Pin<Box<dyn Future<Output = ChunkResult> + Send>>);

impl Default for Body {
    fn default() -> Self {
        Self::Whole(Bytes::new())
    }
}

impl From<String> for Body {
    fn from(text: String) -> Self {
        Self::Whole(text.into())
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        match self.get_mut() {
            Self::Whole(bytes) => Poll::Ready((!bytes.is_empty()).then(|| Ok(Frame::data(std::mem::take(bytes))))),
            Self::Relayed(download) => download.poll_frame(cx),
            Self::Generated(next) => {
                let Some(ChunkFuture(future)) = next else { return Poll::Ready(None) };
                let result = ready!(future.as_mut().poll(cx));
                *next = None;
                Poll::Ready(Some(result.map(|(chunk, rest)| {
                    *next = rest;
                    Frame::data(chunk)
                })))
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        match self {
            Self::Whole(bytes) => bytes.is_empty(),
            Self::Relayed(download) => download.inspect_relay(|relay| relay.is_ended()) == Some(true),
            Self::Generated(next) => next.is_none(),
        }
    }

    fn size_hint(&self) -> SizeHint {
        let remaining = match self {
            Self::Whole(bytes) => Some(bytes.len() as u64),
            Self::Relayed(download) => download.inspect_relay(|relay| relay.get_remaining_length()).flatten(),
            Self::Generated(_) => None,
        };
        remaining.map_or_else(SizeHint::new, SizeHint::with_exact)
    }
}
