//! What a client and the session endpoint say to each other.

use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::sentinel::Code;
use crate::url::Url;

/// The version of everything here and of the operations. `GET /hello` reports it in every version.
pub const PROTOCOL: u32 = 1;
const MAX_HEADERS: usize = 100;

/// The header with the session's token.
pub const SESSION: &str = "muse-session";
/// The header with the URL that a request to [`CALL`] is for.
pub const URL: &str = "muse-url";
/// The header that marks a response as the boundary's own. A service can't send it.
pub const ERROR: &str = "muse-error";

pub const HELLO: &str = "hello";
pub const CALL: &str = "call";
pub const ACCESS: &str = "access";
pub const EXPLAIN: &str = "explain";

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub error: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

/// A connector's name, and a path below its base or a whole URL.
#[derive(Serialize, Deserialize)]
pub struct Locate {
    pub connector: String,
    pub target: String,
}

/// What a client needs in order to call there.
#[derive(Serialize, Deserialize)]
pub struct Access {
    pub kind: String,
    /// Headers without which the service refuses a request.
    #[serde(default)]
    pub default_headers: std::collections::BTreeMap<String, String>,
    pub url: Url,
    /// The URL is the connector's own, so its surrogate is good there.
    pub is_own: bool,
    pub surrogate: String,
}

#[derive(Serialize, Deserialize)]
pub struct Explain {
    pub connector: Option<String>,
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Of the whole body, where `body` is only its start.
    #[serde(default)]
    pub scans: Vec<(crate::protocol::ScanTarget, crate::protocol::ScanResult)>,
}

/// Reported with each response of [`CALL`]: `read` or `write`.
pub const CLASS: &str = "muse-class";

pub fn parse_headers(headers: &[(String, String)]) -> Result<HeaderMap> {
    if headers.len() > MAX_HEADERS {
        return Err(Error::usage(format!("a request has at most {MAX_HEADERS} headers")));
    }
    let header = |(name, value): &(String, String)| {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        header.ok_or_else(|| Error::usage("a header's name or value holds a character that HTTP doesn't allow"))
    };
    headers.iter().map(header).collect()
}
