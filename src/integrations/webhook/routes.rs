//! `POST /hooks/NAME`, `GET /healthz` and `GET /metrics`.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ALLOW, CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use jiff::Timestamp;
use serde_json::json;
use tokio::sync::Semaphore;

use super::denial::Denial;
use super::limiter::{Limiter, Sender};
use super::metrics::{self, Deliveries};
use super::payload::Envelope;
use super::scheme::get_scheme;
use super::signature::{Key, Unverified, Verified};
use super::spool::Spool;
use super::writer::{Delivery, Writer};
use crate::boundary::{Boundary, Snapshot};
use crate::config::{Integration, Rate, Webhook};
use crate::error::{Cause, Error, Result};
use crate::integrations::health;
use crate::store;
use crate::sync::lock;

/// A longer body is converted on another thread, and only while it fits `MEMORY_BUDGET_BYTES`.
const MAX_INLINE_BYTES: usize = 64 << 10;
/// The total length of the bodies that are being converted or stored. Each takes about four times its length.
const MEMORY_BUDGET_BYTES: usize = 25 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// A fault fails every request, and must not fill the log as fast as they come.
const MIN_REPORT_INTERVAL: Duration = Duration::from_secs(60);
const JSON: &str = "application/json";

type HttpResponse = Response<Full<Bytes>>;

pub struct Routes {
    boundary: Arc<Boundary>,
    writer: Writer,
    memory_budget: Arc<Semaphore>,
    limiter: Mutex<Limiter>,
    deliveries: Mutex<Deliveries>,
    error_reporter: Arc<ErrorReporter>,
}

impl Routes {
    pub fn new(boundary: Arc<Boundary>, report: fn(&Error)) -> Self {
        let error_reporter = Arc::new(ErrorReporter { report, last: Mutex::default() });
        let of_writer = error_reporter.clone();
        let writer = Writer::start(boundary.project.state_dir.clone(), move |error| of_writer.report(error));
        let memory_budget = Arc::new(Semaphore::new(MEMORY_BUDGET_BYTES));
        Self {
            boundary,
            writer,
            memory_budget,
            limiter: Mutex::default(),
            deliveries: Mutex::default(),
            error_reporter,
        }
    }

    pub async fn handle_request(&self, peer: IpAddr, request: Request<Incoming>) -> HttpResponse {
        self.route_request(peer, request).await.unwrap_or_else(render_denial)
    }

    async fn route_request(&self, peer: IpAddr, request: Request<Incoming>) -> Result<HttpResponse, Denial> {
        let snapshot = self.boundary.load_snapshot().map_err(|error| self.report_unavailable(&error))?;
        let path = request.uri().path();
        match path.strip_suffix('/').unwrap_or(path) {
            "/healthz" | "/metrics" if !matches!(*request.method(), Method::GET | Method::HEAD) => {
                Err(Denial::WrongMethod("GET"))
            }
            "/healthz" => Ok(build_response(StatusCode::OK, "text/plain", "ok\n".into())),
            "/metrics" => self.render_metrics(peer, snapshot).await,
            path => {
                let name = path.strip_prefix("/hooks/").ok_or(Denial::Unknown)?;
                let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
                let (name, webhook) = match snapshot.applied.config.integrations.get_key_value(&*name) {
                    Some((name, Integration::Webhook(webhook))) if webhook.enabled => (name, webhook),
                    _ => return Err(Denial::Unknown),
                };
                let stored = self.accept_delivery(name, webhook, &snapshot, peer, request).await;
                lock(&self.deliveries).count(name, stored.map_or_else(|denial| denial.parts().1, |_| "accepted"));
                Ok(build_response(StatusCode::ACCEPTED, JSON, format!("{}\n", json!({ "id": stored? }))))
            }
        }
    }

    /// The cheap checks come first, so a refused body is not even read.
    async fn accept_delivery(
        &self,
        name: &str,
        webhook: &Webhook,
        snapshot: &Arc<Snapshot>,
        peer: IpAddr,
        request: Request<Incoming>,
    ) -> Result<i64, Denial> {
        let (head, body) = request.into_parts();
        if head.method != Method::POST {
            return Err(Denial::WrongMethod("POST"));
        }
        let sender = Sender::behind_proxies(peer, &head.headers, webhook);
        self.admit(name, sender, webhook.rate_limit)?;
        let scheme = get_scheme(webhook.scheme);
        let key = Key::new(scheme, snapshot.applied.get_integration_secret(name).ok_or(Denial::NotEnrolled)?)?;
        let max_bytes = scheme.get_max_body_bytes();
        if body.size_hint().lower() > max_bytes as u64 {
            return Err(Denial::TooLarge);
        }
        if head.headers.get(CONTENT_ENCODING).is_some_and(|name| is_compression(name.as_bytes())) {
            return Err(Denial::Compressed);
        }
        let spool = Spool::new(self.boundary.project.state_dir.clone());
        let mut unverified = Unverified::new(scheme, &key, &head.headers, spool)?;
        let reading = self.read_body(body, &mut unverified, max_bytes);
        tokio::time::timeout(BODY_TIMEOUT, reading).await.map_err(|_| Denial::TooSlow)??;
        let verified = unverified.verify_signature(Timestamp::now().as_second().max(0).unsigned_abs())?;
        let delivery = self.convert_delivery(name, webhook, snapshot.clone(), head.headers, verified).await;
        let id = self.writer.store_delivery(delivery.map_err(|error| self.report_unavailable(&error))?).await?;
        if !scheme.retries_after_rate_limit() {
            lock(&self.limiter).refund(name, sender);
        }
        Ok(id)
    }

    async fn read_body(&self, mut body: Incoming, into: &mut Unverified<'_>, max_bytes: usize) -> Result<(), Denial> {
        while let Some(frame) = body.frame().await {
            let chunk = frame.map_err(|_| Denial::Malformed)?.into_data().unwrap_or_default();
            let length =
                into.append_chunk(&chunk).cause(|| "can't write a delivery to a temporary file in the state directory");
            if length.map_err(|error| self.report_unavailable(&error))? > max_bytes {
                return Err(Denial::TooLarge);
            }
        }
        Ok(())
    }

    async fn convert_delivery(
        &self,
        name: &str,
        webhook: &Webhook,
        snapshot: Arc<Snapshot>,
        headers: HeaderMap,
        Verified { body, fingerprint, identity }: Verified,
    ) -> Result<Delivery> {
        let byte_count = body.byte_count();
        let envelope = Envelope { name: name.into(), scheme: get_scheme(webhook.scheme), headers, fingerprint };
        let (name, trust) = (name.to_owned(), snapshot.applied.config.integrations[name].get_trust());
        let convert = move |memory_permit| {
            let bytes = body.into_bytes().cause(|| "can't read a delivery from its temporary file")?;
            let item = envelope.convert_body(bytes, snapshot.get_scrubber());
            Ok(Delivery { name, trust, identity, item, memory_permit })
        };
        if byte_count <= MAX_INLINE_BYTES {
            return convert(None);
        }
        let permit =
            self.memory_budget.clone().acquire_many_owned(byte_count.min(MEMORY_BUDGET_BYTES) as u32).await.ok();
        tokio::task::spawn_blocking(move || convert(permit)).await.cause(|| "can't convert a delivery").flatten()
    }

    async fn render_metrics(&self, peer: IpAddr, snapshot: Arc<Snapshot>) -> Result<HttpResponse, Denial> {
        self.admit("/metrics", Sender::at(peer), Webhook::RATE_LIMIT)?;
        let state_dir = self.boundary.project.state_dir.clone();
        let read = move || health::list_statuses(&*store::open_inbound_store(&state_dir)?, &snapshot.applied.config);
        let statuses = tokio::task::spawn_blocking(read).await.cause(|| "can't read the metrics").flatten();
        let statuses = statuses.map_err(|error| self.report_unavailable(&error))?;
        Ok(build_response(StatusCode::OK, metrics::CONTENT_TYPE, metrics::render(&statuses, &lock(&self.deliveries))))
    }

    fn admit(&self, path: &str, sender: Sender, rate: Rate) -> Result<(), Denial> {
        lock(&self.limiter).admit(path, sender, rate, Instant::now()).map_err(Denial::TooOften)
    }

    /// The cause names local paths, so it goes to the operator and not to the sender.
    fn report_unavailable(&self, error: &Error) -> Denial {
        self.error_reporter.report(error);
        Denial::Unavailable
    }
}

struct ErrorReporter {
    report: fn(&Error),
    last: Mutex<Option<Instant>>,
}

impl ErrorReporter {
    fn report(&self, error: &Error) {
        let mut last = lock(&self.last);
        if last.is_none_or(|last| last.elapsed() > MIN_REPORT_INTERVAL) {
            *last = Some(Instant::now());
            (self.report)(error);
        }
    }
}

/// Some senders put a charset in Content-Encoding, so only the registered compression formats count.
fn is_compression(content_encoding: &[u8]) -> bool {
    let mut names = content_encoding.split(|byte| *byte == b',').map(|name| name.trim_ascii().to_ascii_lowercase());
    names.any(|name| matches!(&name[..], b"gzip" | b"x-gzip" | b"deflate" | b"br" | b"zstd" | b"compress"))
}

fn build_response(status: StatusCode, content_type: &'static str, body: String) -> HttpResponse {
    let mut response = Response::new(Full::from(body));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

fn render_denial(denial: Denial) -> HttpResponse {
    let (status, error, message) = denial.parts();
    let mut response = build_response(status, JSON, format!("{}\n", json!({ "error": error, "message": message })));
    match denial {
        Denial::TooOften(wait) => response.headers_mut().insert(RETRY_AFTER, (wait.as_secs() + 1).into()),
        Denial::WrongMethod(method) => response.headers_mut().insert(ALLOW, HeaderValue::from_static(method)),
        _ => None,
    };
    response
}
