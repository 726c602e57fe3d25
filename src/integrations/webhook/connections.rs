//! Accepts connections, and keeps slow and greedy senders from holding them all.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::{sleep, timeout};

use super::limiter::Sender;
use super::routes::Routes;

/// Half of the usual limit on open files, which leaves polls theirs.
const MAX_CONNECTIONS: usize = 512;
const MAX_HEAD_BYTES: usize = 32 * 1024;
/// For a request's head, and so also for an idle connection.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const LINGER: Duration = Duration::from_secs(2);
const MAX_LINGER_BYTES: u64 = 8 << 20;
const STOP_GRACE: Duration = Duration::from_secs(5);
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

pub async fn accept_connections(listener: TcpListener, routes: Arc<Routes>, stop: impl Future<Output = ()>) {
    let (stopping, mut stop) = (watch::Sender::new(()), pin!(stop));
    let (mut tasks, mut open) = (JoinSet::new(), Open::default());
    loop {
        tokio::select! {
            biased;
            () = &mut stop => break,
            Some(ended) = tasks.join_next_with_id() => open.remove(ended.map_or_else(|error| error.id(), |(id, ())| id)),
            accepted = listener.accept() => match accepted {
                Ok((stream, peer)) => {
                    let task = tasks.spawn(converse(stream, peer.ip(), routes.clone(), stopping.subscribe()));
                    open.add(Sender::at(peer.ip()), task);
                }
                Err(_) => sleep(ACCEPT_RETRY).await,
            },
        }
    }
    drop((listener, stopping));
    let _ = timeout(STOP_GRACE, async { while tasks.join_next().await.is_some() {} }).await;
}

async fn converse(mut stream: TcpStream, peer: IpAddr, routes: Arc<Routes>, mut stopping: watch::Receiver<()>) {
    let _ = stream.set_nodelay(true);
    {
        let service = service_fn(|request| async { Ok::<_, Infallible>(routes.handle_request(peer, request).await) });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES).half_close(true);
        let mut connection = pin!(http.serve_connection(TokioIo::new(&mut stream), service));
        tokio::select! {
            _ = &mut connection => {}
            _ = stopping.changed() => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
                return;
            }
        }
    }
    // Closing with bytes unread resets the connection, and a sender that is still writing would never see its refusal.
    let _ = stream.shutdown().await;
    let _ = timeout(LINGER, tokio::io::copy(&mut stream.take(MAX_LINGER_BYTES), &mut tokio::io::sink())).await;
}

/// The open connections of each sender, oldest first.
#[derive(Default)]
struct Open {
    by_sender: HashMap<Sender, VecDeque<AbortHandle>>,
    senders: HashMap<Id, Sender>,
}

impl Open {
    /// When there is no room, whoever holds the most gives one up. So nobody can keep a newcomer out.
    fn add(&mut self, sender: Sender, task: AbortHandle) {
        if self.senders.len() >= MAX_CONNECTIONS
            && let Some(oldest) = self.by_sender.values().max_by_key(|tasks| tasks.len()).and_then(VecDeque::front)
        {
            oldest.abort();
            self.remove(oldest.id());
        }
        self.senders.insert(task.id(), sender);
        self.by_sender.entry(sender).or_default().push_back(task);
    }

    fn remove(&mut self, ended: Id) {
        let Some(sender) = self.senders.remove(&ended) else { return };
        let tasks = self.by_sender.entry(sender).or_default();
        tasks.retain(|task| task.id() != ended);
        if tasks.is_empty() {
            self.by_sender.remove(&sender);
        }
    }
}
