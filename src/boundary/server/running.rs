//! A boundary at work.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::inline::Inline;
use super::listener::{ListenerKind, start_listener};
use super::state::{Caller, Endpoint, Server};
use crate::boundary::denials::Refused;
use crate::boundary::wiring::Boundary;
use crate::error::{Cause, Result};
use crate::sync::lock;

/// Dropping it ends the session.
pub struct Running {
    server: Arc<Server>,
    worker: Option<Worker>,
}

enum Worker {
    Thread(oneshot::Sender<()>, JoinHandle<()>),
    Inline(Inline),
}

impl Running {
    /// One thread serves everything: handing work between cores costs more than a request does.
    pub fn start(
        boundary: Arc<Boundary>,
        listeners: Vec<(TcpListener, ListenerKind)>,
        endpoint: Endpoint,
    ) -> Result<Self> {
        let (server, runtime) = Server::new(boundary, endpoint, start_proxy)?;
        for (listener, kind) in listeners {
            start_listener(&server, listener, kind)?;
        }
        let (stop, stopped) = oneshot::channel();
        let served = server.clone();
        let thread = std::thread::Builder::new().name("boundary".into()).spawn(move || {
            let _ = runtime.block_on(stopped);
            served.shut_down(runtime);
        });
        Ok(Self { server, worker: Some(Worker::Thread(stop, thread.cause(|| "the boundary can't start")?)) })
    }

    /// For a command that makes its calls one after another, and starts no program that needs the boundary.
    pub fn start_inline(boundary: Arc<Boundary>, endpoint: Endpoint) -> Result<(Self, Inline)> {
        let (server, runtime) = Server::new(boundary, endpoint, start_proxy)?;
        let inline = Inline { server: server.clone(), runtime: Arc::new(Mutex::new(Some(runtime))) };
        Ok((Self { server, worker: Some(Worker::Inline(inline.clone())) }, inline))
    }

    pub fn get_boundary(&self) -> &Arc<Boundary> {
        &self.server.boundary
    }

    pub fn get_runtime(&self) -> &Handle {
        &self.server.runtime
    }

    /// This process, as a caller of its own boundary.
    pub fn create_caller(&self) -> Caller {
        Caller::new(self.server.clone(), false)
    }

    /// Ends the session and returns what it refused.
    pub fn close(self) -> Vec<Refused> {
        let boundary = self.get_boundary().clone();
        drop(self);
        boundary.pipeline.denials.take_entries()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        match self.worker.take() {
            Some(Worker::Thread(stop, thread)) => {
                drop(stop);
                let _ = thread.join();
            }
            Some(Worker::Inline(inline)) => {
                if let Some(runtime) = lock(&inline.runtime).take() {
                    self.server.shut_down(runtime);
                }
            }
            None => {}
        }
        self.get_boundary().sentinel.end_session();
    }
}

fn start_proxy(server: &Arc<Server>, listener: TcpListener) -> Result<()> {
    start_listener(server, listener, ListenerKind::OwnProxy)
}
