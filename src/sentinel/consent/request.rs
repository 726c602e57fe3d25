//! A request that needs the user's approval: its fingerprints and its summary.

use super::{identity, mail, rule};
use crate::protocol;
use crate::protocol::{Body, Operation};
use crate::secret::Scrubber;
use crate::store::consent::{OperationSummary, RequestSummary};
use crate::text::clip;

/// The length of the body prefix that is stored for the user to read.
pub const MAX_PREVIEW_BYTES: usize = 128 * 1024;
const MAX_OPERATIONS: usize = 100;
const MAX_NAME_LENGTH: usize = 1024;
const MAX_SUMMARY_LENGTH: usize = 8192;

pub struct ApprovalRequest<'a> {
    pub request: &'a protocol::Request<'a>,
    /// At least the first [`MAX_PREVIEW_BYTES`] bytes.
    pub body: Body<'a>,
    /// Those that need approval, with their fields.
    pub operations: &'a [Operation],
    pub reason: &'a str,
}

impl ApprovalRequest<'_> {
    pub(super) fn get_preview(&self) -> &[u8] {
        &self.body.bytes[..self.body.bytes.len().min(MAX_PREVIEW_BYTES)]
    }

    /// Identifies the request that an approval covers. `digest` and `length` are of the whole body.
    pub(super) fn compute_fingerprint(&self, digest: &str, length: u64) -> String {
        let is_complete = self.body.complete && self.body.bytes.len() as u64 == length;
        self.hash_request(is_complete, digest.as_bytes())
    }

    /// Like the fingerprint, from a prefix of the body. It is used only to invalidate an approval.
    pub(super) fn compute_prefix_fingerprint(&self) -> String {
        self.hash_request(self.body.complete && self.body.bytes.len() < MAX_PREVIEW_BYTES, self.get_preview())
    }

    /// `body` represents the body, unless that `is_complete` and can be identified by its multipart parts.
    fn hash_request(&self, is_complete: bool, body: &[u8]) -> String {
        let protocol::Request { connector, method, url, headers, .. } = self.request;
        let mut headers = identity::list_bound_headers(headers, Some(connector));
        let mut content_headers =
            headers.iter_mut().filter(|(name, _)| matches!(*name, "content-type" | "content-encoding"));
        let mut parts = None;
        if let (true, Some(("content-type", value)), None) =
            (is_complete, content_headers.next(), content_headers.next())
        {
            parts = identity::split_multipart(value, self.body.bytes);
            if parts.is_some() {
                *value = b"";
            }
        }
        let mut form = if parts.is_some() { "parts" } else { "bytes" };
        if let Some(operation) = self.operations.first()
            && let Some(digest) = &operation.content_digest
        {
            let definition = operation.changed_definition.as_deref().unwrap_or_default();
            (form, parts) = ("content", Some(vec![digest.as_bytes(), definition.as_bytes()]));
        }
        let body = identity::hash_parts(parts.unwrap_or_else(|| vec![body]));
        let (destination, url) = (identity::hash_destination(connector), url.to_string());
        let fixed = [&connector.name, &destination, method.as_str(), &url, form, &body].map(str::as_bytes);
        identity::hash_parts(
            fixed.into_iter().chain(headers.into_iter().flat_map(|(name, value)| [name.as_bytes(), value])),
        )
    }

    pub(super) fn build_summary(&self, digest: &str, length: u64, scrubber: &Scrubber) -> RequestSummary {
        let protocol::Request { connector, method, url, headers, .. } = self.request;
        let scrub_text = |text: &str| scrubber.scrub_text(text.to_owned());
        let headers = identity::list_bound_headers(headers, Some(connector)).into_iter();
        let operations = self.operations.iter().take(MAX_OPERATIONS).map(|operation| OperationSummary {
            class: operation.class.as_str().to_owned(),
            name: clip(&scrub_text(&operation.label()), MAX_NAME_LENGTH).into_owned(),
            repeatable: get_repeatable_name(operation).is_some_and(|name| !scrubber.finds(name.as_bytes())),
            rule: rule::build_narrowest_rule(connector, operation)
                .filter(|rule| self.operations.len() <= MAX_OPERATIONS && !scrubber.finds(rule.as_bytes())),
        });
        let summary = scrub_text(&protocol::describe_request(self.request, self.body, self.operations));
        RequestSummary {
            summary: clip(&summary, MAX_SUMMARY_LENGTH).into_owned(),
            method: scrub_text(method.as_str()),
            url: scrub_text(&url.to_string()),
            headers: headers
                .map(|(name, value)| (scrub_text(name), scrub_text(&String::from_utf8_lossy(value))))
                .collect(),
            operations: operations.collect(),
            operations_omitted: self.operations.len().saturating_sub(MAX_OPERATIONS),
            reason: scrub_text(self.reason),
            mail: mail::extract_text(self.request, self.body, self.operations)
                .map(|mail| clip(&scrub_text(&mail), MAX_PREVIEW_BYTES).into_owned()),
            body_bytes: length,
            body_sha256: digest.to_owned(),
            body_truncated: (self.get_preview().len() as u64) < length,
        }
    }
}

/// The name by which an approval can cover other requests for `operation`. `None` if it wasn't parsed.
pub(super) fn get_repeatable_name(operation: &Operation) -> Option<std::borrow::Cow<'_, str>> {
    Some(operation.label()).filter(|name| !operation.opaque && name.len() < MAX_NAME_LENGTH)
}
