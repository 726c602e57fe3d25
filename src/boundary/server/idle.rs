//! Serves HTTP/1.1, and drops hyper's state while a keep-alive connection is idle. Its buffers are most of its memory.

use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

use crate::boundary::limits::{BUFFER, MAX_HEAD};
use crate::boundary::observed::{Observed, Observer};
use crate::boundary::response::Body;

const IDLE_CHECK_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Activity {
    /// Cleared by each idle check.
    has_written: AtomicBool,
    has_unanswered_input: AtomicBool,
    is_write_blocked: AtomicBool,
    is_suspending: AtomicBool,
}

impl Activity {
    fn check_idle(&self) -> bool {
        !self.has_written.swap(false, Relaxed)
            && !self.has_unanswered_input.load(Relaxed)
            && !self.is_write_blocked.load(Relaxed)
    }
}

impl Observer for Activity {
    fn record_read(&self) {
        self.has_unanswered_input.store(true, Relaxed);
    }

    fn record_write(&self, length: Poll<Option<usize>>) {
        self.is_write_blocked.store(length.is_pending(), Relaxed);
        if let Poll::Ready(Some(_)) = length {
            self.has_written.store(true, Relaxed);
            self.has_unanswered_input.store(false, Relaxed);
        }
    }

    fn ignores_shutdown(&self) -> bool {
        self.is_suspending.load(Relaxed)
    }
}

pub fn create_http1_server() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder.max_buf_size(BUFFER).max_header_size(MAX_HEAD).auto_date_header(false).header_read_timeout(None);
    builder
}

pub async fn serve_http1<F: Future<Output = Result<Response<Body>, Infallible>>>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    handle_request: impl Fn(Request<Incoming>) -> F,
) -> io::Result<()> {
    let mut stream = Observed::new(stream, Arc::<Activity>::default());
    while let Some(idle_stream) = Box::pin(serve_until_idle(stream, &handle_request)).await? {
        stream = idle_stream;
        if stream.prefix.is_empty() {
            let mut first_byte = [0];
            if stream.read(&mut first_byte).await? == 0 {
                return stream.shutdown().await;
            }
            stream.prefix = Bytes::copy_from_slice(&first_byte);
        }
    }
    Ok(())
}

/// Returns `None` once the connection is closed or upgraded.
async fn serve_until_idle<S, F>(
    stream: Observed<S, Activity>,
    handle_request: &impl Fn(Request<Incoming>) -> F,
) -> io::Result<Option<Observed<S, Activity>>>
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    F: Future<Output = Result<Response<Body>, Infallible>>,
{
    // Each exchange holds a reference, until hyper drops its response body.
    let (activity, exchanges) = (stream.observer.clone(), Arc::new(()));
    let service = service_fn(|request| {
        let exchange = exchanges.clone();
        async move {
            let keep_exchange = move |cause: io::Error| {
                let _exchange = &exchange;
                cause
            };
            Ok::<_, Infallible>(handle_request(request).await?.map(|body| body.map_err(keep_exchange)))
        }
    });
    let mut connection = create_http1_server().serve_connection(TokioIo::new(stream), service).with_upgrades();
    loop {
        if let Ok(result) = timeout(IDLE_CHECK_INTERVAL, &mut connection).await {
            return result.map(|()| None).map_err(io::Error::other);
        }
        if activity.check_idle() && Arc::strong_count(&exchanges) == 1 {
            break;
        }
    }
    // hyper ends at once only between two requests. Otherwise it is still reading a body, and closes after that.
    Pin::new(&mut connection).graceful_shutdown();
    activity.is_suspending.store(true, Relaxed);
    let poll = poll_fn(|cx| Poll::Ready(Pin::new(&mut connection).poll(cx))).await;
    activity.is_suspending.store(false, Relaxed);
    if poll.map_err(io::Error::other)?.is_pending() {
        return connection.await.map(|()| None).map_err(io::Error::other);
    }
    Ok(connection.into_parts().map(|parts| {
        // A copy, so that hyper's buffer is freed.
        Observed { prefix: Bytes::copy_from_slice(&parts.read_buf), ..parts.io.into_inner() }
    }))
}
