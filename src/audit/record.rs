//! What callers put in the log, and the size limit of each field.

use std::borrow::Cow;
use std::time::Duration;

use super::coalesce::Fields;
use super::truncate::truncate_field;
use crate::config::Verdict;

// The sizes of fields after JSON escaping.
const MAX_METHOD_BYTES: usize = 128;
pub(super) const MAX_NAME_BYTES: usize = 512;
pub const MAX_TEXT_BYTES: usize = 2048;
pub(super) const MAX_COMMAND_DETAIL_BYTES: usize = 16 * 1024;

pub struct Request<'a> {
    pub connector: &'a str,
    pub method: &'a str,
    pub host: &'a str,
    pub path: &'a str,
    pub operation: &'a str,
    pub class: &'a str,
    pub verdict: Verdict,
    pub reason: &'a str,
}

impl<'a> Request<'a> {
    #[inline]
    pub(super) fn to_values(&self) -> [(&'static str, Cow<'a, str>); 8] {
        [
            ("connector", self.connector.into()),
            ("method", truncate_field(self.method, MAX_METHOD_BYTES)),
            ("host", truncate_field(self.host, MAX_NAME_BYTES)),
            ("path", truncate_field(self.path, MAX_TEXT_BYTES)),
            ("operation", truncate_field(self.operation, MAX_TEXT_BYTES)),
            ("class", self.class.into()),
            ("verdict", self.verdict.as_str().into()),
            ("reason", truncate_field(self.reason, MAX_TEXT_BYTES)),
        ]
    }
}

pub struct Outcome<'a> {
    pub status: Option<u16>,
    pub bytes: u64,
    pub elapsed: Duration,
    pub scrubbed: usize,
    pub error: Option<&'a str>,
}

pub(super) fn build_event_fields(kind: &str, connector: &str, detail: &str, max_detail_bytes: usize) -> Fields {
    let (connector, detail) = (truncate_field(connector, MAX_NAME_BYTES), truncate_field(detail, max_detail_bytes));
    Fields::new(kind, [("connector", connector), ("detail", detail)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn request_fields_keep_their_order_and_size_limits() {
        let path = "a".repeat(2 * MAX_TEXT_BYTES);
        let (connector, method, host, operation, class, reason) = ("slack", "GET", "slack.com", "list", "read", "rule");
        let request =
            Request { connector, method, host, path: &path, operation, class, verdict: Verdict::Allow, reason };
        let values = request.to_values();
        let names = values.each_ref().map(|(name, _)| *name);
        assert_eq!(names, ["connector", "method", "host", "path", "operation", "class", "verdict", "reason"]);
        assert!((MAX_TEXT_BYTES / 2..=MAX_TEXT_BYTES).contains(&values[3].1.len()));
    }
}
