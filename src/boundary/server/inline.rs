//! A boundary with no thread of its own, which works while its one client waits for it.
//!
//! A large response then crosses neither loopback nor cores, which would cost as much as its TLS.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};

use super::proxy::serve_proxy;
use super::state::Server;
use crate::boundary::limits::BUFFER;
use crate::boundary::wiring::Boundary;
use crate::sync::lock;

#[derive(Clone)]
pub struct Inline {
    pub(super) server: Arc<Server>,
    /// `None` once the session has ended.
    pub(super) runtime: Arc<Mutex<Option<Runtime>>>,
}

/// A connection to the session endpoint.
pub struct Pipe {
    boundary: Inline,
    stream: DuplexStream,
}

impl Inline {
    pub fn get_boundary(&self) -> &Arc<Boundary> {
        &self.server.boundary
    }

    pub fn connect(&self) -> Pipe {
        let (stream, other_end) = tokio::io::duplex(BUFFER);
        self.server.runtime.spawn(serve_proxy(self.server.clone(), other_end, Default::default()));
        Pipe { boundary: self.clone(), stream }
    }

    fn work_until<T>(&self, done: impl Future<Output = io::Result<T>>, limit: Option<Duration>) -> io::Result<T> {
        let runtime = lock(&self.runtime);
        runtime.as_ref().ok_or(io::ErrorKind::NotConnected)?.block_on(async {
            let outcome = match limit {
                Some(limit) => timeout(limit, done).await?,
                None => done.await,
            };
            // The client may not be back for long, and a refresh holds the vault's lock.
            while self.get_boundary().pipeline.tokens.is_refreshing() {
                sleep(Duration::from_millis(1)).await;
            }
            outcome
        })
    }
}

impl Pipe {
    pub fn read(&mut self, buffer: &mut [u8], limit: Option<Duration>) -> io::Result<usize> {
        self.boundary.work_until(self.stream.read(buffer), limit)
    }

    pub fn write_all(&mut self, bytes: &[u8], limit: Option<Duration>) -> io::Result<()> {
        self.boundary.work_until(self.stream.write_all(bytes), limit)
    }
}
