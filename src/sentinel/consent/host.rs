//! Consent for a credential-free read of a host that no rule lists.

use super::identity::{hash_parts, list_bound_headers};
use crate::config::{AllowEntry, Egress};
use crate::protocol::{Class, Head};
use crate::secret::{Scrubber, sha256_hex};
use crate::store::consent::{Approval, ConnectorIdentity, Grant, OperationSummary, RequestSummary};
use crate::url::Url;
use crate::vault::AppliedState;

/// The connector of these approvals and grants, as in the audit log.
pub const EGRESS_NAME: &str = "egress";
/// Not a digest, so a connector that is named `egress` has another.
pub(super) const EGRESS_DESTINATION: &str = "unlisted hosts";
pub const UNLISTED_REASON: &str = "no connector or egress rule covers it";

pub struct HostRequest {
    /// `host` or `host:port`, scrubbed.
    pub authority: String,
    /// Identifies the exact request, which is all that an approval for once covers.
    pub(super) fingerprint: String,
    /// Shared by all requests to the host, so that they need only one answer.
    pub(super) host_fingerprint: String,
    pub(super) summary: RequestSummary,
}

impl HostRequest {
    pub fn new(head: &Head, scrubber: &Scrubber) -> Self {
        let scrub_text = |text: &str| scrubber.scrub_text(text.to_owned());
        let (url, raw_authority) = (head.url.to_string(), head.url.origin().authority());
        let (authority, headers) = (scrub_text(&raw_authority), list_bound_headers(&head.headers, None));
        let header_parts = headers.iter().flat_map(|(name, value)| [name.as_bytes(), value]);
        let parts = [EGRESS_DESTINATION, head.method.as_str(), &url].map(str::as_bytes);
        let rule = Some(authority.clone()).filter(|text| AllowEntry::from_host(text).is_literal());
        let operation = OperationSummary {
            class: Class::Read.as_str().into(),
            name: authority.clone(),
            repeatable: rule.is_some(),
            rule,
        };
        let scrub_header =
            |(name, value): &(&str, &[u8])| (scrub_text(name), scrub_text(&String::from_utf8_lossy(value)));
        let summary = RequestSummary {
            summary: format!("read from {authority}"),
            method: head.method.to_string(),
            url: scrub_text(&url),
            headers: headers.iter().map(scrub_header).collect(),
            operations: vec![operation],
            reason: UNLISTED_REASON.into(),
            body_sha256: sha256_hex(b""),
            ..RequestSummary::default()
        };
        Self {
            fingerprint: hash_parts(parts.into_iter().chain(header_parts)),
            host_fingerprint: hash_parts([EGRESS_DESTINATION, &raw_authority].map(str::as_bytes)),
            authority,
            summary,
        }
    }
}

pub(super) fn covers_host(grant: &Grant, request: &&HostRequest) -> bool {
    grant.operation.as_ref() == Some(&request.authority)
}

/// A new `[network]` table could lead an approved name elsewhere, so it ends the consent.
pub(super) fn identify_egress(applied: &AppliedState) -> ConnectorIdentity {
    let pins = applied.config.network.resolve.iter().map(|(name, address)| format!("{name} {address}"));
    let parts: Vec<_> = applied.ca_pem.iter().cloned().chain(pins).collect();
    let network = hash_parts(parts.iter().map(String::as_bytes));
    ConnectorIdentity { name: EGRESS_NAME.into(), destination: EGRESS_DESTINATION.into(), network }
}

pub fn is_host_approval(approval: &Approval) -> bool {
    approval.destination == EGRESS_DESTINATION
}

/// Whether `egress` has a rule for the request of a host approval, which then needs no answer.
pub(super) fn is_listed(egress: &Egress, approval: &Approval) -> bool {
    let RequestSummary { method, url, .. } = &approval.request;
    is_host_approval(approval) && url.parse::<Url>().is_ok_and(|url| egress.find_read_rule(method, &url).is_some())
}
