//! What a call returns.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, Response, StatusCode};

use crate::boundary::{Code, wire};
use crate::catalog::Kind;
use crate::error::{Error, Result};
use crate::url::Url;

/// A service's response, whatever its status. Reading it gives the body.
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Where the last hop went.
    pub url: Url,
    pub kind: Option<Arc<Kind>>,
    /// How long the service asked to be left alone, if this is a failure that may pass.
    pub pause: Option<Duration>,
    pub(super) body: ureq::BodyReader<'static>,
}

impl Reply {
    /// The whole body, or an error if it is longer than `limit` bytes.
    pub fn bytes(&mut self, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|cause| Error::failed(cause.to_string()))?;
        if bytes.len() > limit {
            return Err(Error::failed(format!(
                "the reply of {} is longer than {limit} bytes",
                self.url.origin().authority()
            )));
        }
        Ok(bytes)
    }
}

impl Read for Reply {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let host = || self.url.origin().authority();
        self.body
            .read(buffer)
            .map_err(|cause| io::Error::other(format!("the reply of {} was cut short: {cause}", host())))
    }
}

/// Why a call has no response. `?` turns it into an [`Error`] with the right exit code.
#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    /// `None` unless the boundary itself answered.
    pub code: Option<Code>,
    pub approval: Option<String>,
}

impl Failure {
    /// Lets a service's response through, and turns the boundary's own into a failure.
    pub(super) fn check(response: Response<ureq::Body>) -> Result<Response<ureq::Body>, Self> {
        let Some(code) = response.headers().get(wire::ERROR).and_then(|code| code.to_str().ok()) else {
            return Ok(response);
        };
        // The response to a HEAD request has no body to say more in.
        let (message, error) = (format!("the boundary refused it: {code}"), serde_json::from_value(code.into()));
        let bare = wire::Failure { error: error.unwrap_or(Code::Unavailable), message, approval: None, help: None };
        let wire::Failure { error, message, approval, help } =
            serde_json::from_reader(response.into_body().into_reader()).unwrap_or(bare);
        Err(Self { error: Error { help, ..Error::new(error.exit(), message) }, code: Some(error), approval })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, code: None, approval: None }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}
