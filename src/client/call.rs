//! One call to a connector, with its redirects and retries. The boundary authorizes every hop and every try.

use std::fs::File;
use std::io::Seek;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode};

use super::retry::RetryReason;
use super::{Client, Failure, Reply};
use crate::boundary::wire;
use crate::error::{Cause, Error, Exit, Result};
use crate::url::Url;

const MAX_REDIRECTS: usize = 5;
const MAX_RETRIES: u32 = 2;
/// A service that asks for a longer pause gets no retry.
const MAX_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Call {
    pub connector: String,
    pub method: Method,
    /// A path below the connector's base, or a whole URL.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Payload,
    /// For the whole call, retries and reading the response included.
    pub timeout: Option<Duration>,
}

/// A body that can be sent more than once.
#[derive(Clone)]
pub enum Payload {
    None,
    Bytes(Vec<u8>),
    /// A regular file.
    File(Arc<File>),
}

impl Call {
    pub fn new(connector: &str, method: Method, target: &str) -> Self {
        let (connector, target) = (connector.to_owned(), target.to_owned());
        Self { connector, method, target, headers: HeaderMap::new(), body: Payload::None, timeout: None }
    }

    pub fn send(&self, client: &Client) -> Result<Reply, Failure> {
        self.send_with_approval(client, |_| Ok(false))
    }

    /// `approve` is given the id of each approval that a hop needs, and says whether it now has been given.
    pub fn send_with_approval(
        &self,
        client: &Client,
        mut approve: impl FnMut(&str) -> Result<bool>,
    ) -> Result<Reply, Failure> {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut hop = self.clone();
        let mut access = client.access(&self.connector, &self.target)?;
        // A URL that the caller wrote must be this connector's; only a redirect may lead elsewhere.
        access.is_own = true;
        let kind = client.catalog.get_kind(&access.kind);
        for (name, value) in &access.default_headers {
            if let (Ok(name), Ok(value)) = (http::HeaderName::try_from(name), HeaderValue::try_from(value)) {
                hop.headers.entry(name).or_insert(value);
            }
        }
        for _ in 0..=MAX_REDIRECTS {
            let (response, pause) = loop {
                match hop.send_with_retries(client, &access, deadline) {
                    Err(Failure { approval: Some(id), .. }) if approve(&id)? => {}
                    sent => break sent?,
                }
            };
            let Some(next) = find_redirect(&response, &access.url)? else {
                let (mut head, body) = response.into_parts();
                head.headers.remove(wire::CLASS);
                return Ok(Reply {
                    status: head.status,
                    headers: head.headers,
                    url: access.url,
                    kind,
                    pause,
                    body: body.into_reader(),
                });
            };
            let becomes_get = match response.status() {
                StatusCode::SEE_OTHER => hop.method != Method::HEAD,
                StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => hop.method == Method::POST,
                _ => false,
            };
            if becomes_get {
                (hop.method, hop.body) = (Method::GET, Payload::None);
                hop.headers.remove(CONTENT_TYPE);
            }
            access = client.access(&self.connector, &next.to_string())?;
            // A 307 replays the body. With the surrogate on it, the boundary refuses any host but the connector's.
            access.is_own |= !matches!(hop.body, Payload::None);
            if !access.is_own {
                hop.headers.remove(AUTHORIZATION);
            }
        }
        Err(Error::failed(format!("{} redirected more than {MAX_REDIRECTS} times", access.url.origin().authority()))
            .into())
    }

    /// Only a read is tried again, and never after a refusal. The last response comes with the pause that it asks for.
    fn send_with_retries(
        &self,
        client: &Client,
        access: &wire::Access,
        deadline: Option<Instant>,
    ) -> Result<(Response<ureq::Body>, Option<Duration>), Failure> {
        let (mut retries, mut may_renew) = (0, access.is_own);
        loop {
            let response = self.send_once(client, access, deadline)?;
            if response.headers().get(wire::CLASS).is_none_or(|class| class != "read") {
                return Ok((Failure::check(response)?, None));
            }
            // A token endpoint needn't say when a token ends. The boundary has begun to replace this one.
            if response.status() == StatusCode::UNAUTHORIZED
                && std::mem::take(&mut may_renew)
                && client.ask(Client::REFRESHES, &self.connector).unwrap_or(false)
            {
                continue;
            }
            let (retry_reason, response) = RetryReason::of(response)?;
            let fits = |pause: &Duration| {
                *pause <= MAX_PAUSE && deadline.is_none_or(|deadline| Instant::now() + *pause < deadline)
            };
            match retry_reason
                .filter(|_| retries < MAX_RETRIES)
                .map(|retry_reason| retry_reason.pause(retries))
                .filter(fits)
            {
                Some(pause) => std::thread::sleep(pause),
                None => return Ok((Failure::check(response)?, retry_reason.and_then(RetryReason::named_pause))),
            }
            retries += 1;
        }
    }

    fn send_once(
        &self,
        client: &Client,
        access: &wire::Access,
        deadline: Option<Instant>,
    ) -> Result<Response<ureq::Body>> {
        let mut request = Request::builder().method(&self.method).uri(client.url(wire::CALL));
        for (name, value) in self.headers.iter().filter(|(name, _)| *name != CONTENT_LENGTH) {
            request = request.header(name, value);
        }
        request = request.header(wire::SESSION, &client.token).header(wire::URL, access.url.to_string());
        if !self.headers.contains_key(ACCEPT_ENCODING) {
            // The boundary inflates it.
            request = request.header(ACCEPT_ENCODING, "gzip");
        }
        if access.is_own {
            request = request.header(AUTHORIZATION, format!("Bearer {}", access.surrogate));
        }
        let sent = match &self.body {
            Payload::None if matches!(self.method, Method::GET | Method::HEAD) => {
                Self::run_request(client, request.body(()), deadline)
            }
            Payload::None => Self::run_request(client, request.body(&[][..]), deadline),
            Payload::Bytes(bytes) => Self::run_request(client, request.body(&bytes[..]), deadline),
            Payload::File(file) => {
                (&**file).rewind().cause(|| "can't read the body")?;
                Self::run_request(client, request.body(&**file), deadline)
            }
        };
        sent.map_err(|cause| match cause {
            ureq::Error::Timeout(_) => {
                Error::new(Exit::FAILED, format!("{} did not answer in time", access.url.origin().authority()))
            }
            cause => client.describe_connection_error(&cause),
        })
    }

    fn run_request(
        client: &Client,
        request: http::Result<Request<impl ureq::AsSendBody>>,
        deadline: Option<Instant>,
    ) -> Result<Response<ureq::Body>, ureq::Error> {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        client.agent.run(client.agent.configure_request(request?).timeout_global(left).build())
    }
}

fn find_redirect(response: &Response<ureq::Body>, from: &Url) -> Result<Option<Url>> {
    let is_redirect = matches!(response.status().as_u16(), 301 | 302 | 303 | 307 | 308);
    let Some(location) = response.headers().get(LOCATION).filter(|_| is_redirect) else { return Ok(None) };
    let next = from.follow(&String::from_utf8_lossy(location.as_bytes()));
    next.map(Some).cause(|| format!("can't follow the redirect of {}", from.origin().authority()))
}
