//! What sources that call a service share.

use crate::client::Reply;
use crate::error::Error;
use crate::text::clip;

pub const MAX_BYTES: usize = 16 << 20;

/// The boundary has scrubbed the body, so it is safe to cut.
pub fn describe_unexpected(response: &Reply, body: &[u8]) -> Error {
    let start = String::from_utf8_lossy(&body[..body.len().min(1000)]).split_whitespace().collect::<Vec<_>>().join(" ");
    let what = if response.status.is_success() {
        "something other than the JSON expected".into()
    } else {
        response.status.to_string()
    };
    let colon = if start.is_empty() { "" } else { ": " };
    Error::failed(format!("{} answered {what}{colon}{}", response.url.origin().authority(), clip(&start, 200)))
}
