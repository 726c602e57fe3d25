//! Approval records: the queue of requests that need the user's decision.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::grant::{ConnectorIdentity, Grant};

/// What the user is shown of a request, besides its body. Most of it is untrusted text from the agent.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RequestSummary {
    pub summary: String,
    pub method: String,
    pub url: String,
    /// The headers that the approval binds.
    pub headers: Vec<(String, String)>,
    pub operations: Vec<OperationSummary>,
    /// The number of operations in the request that `operations` doesn't list.
    pub operations_omitted: usize,
    pub reason: String,
    /// The text and the attachments' names, if the body is an email.
    pub mail: Option<String>,
    pub body_bytes: u64,
    pub body_sha256: String,
    /// Only a prefix of the body is stored.
    pub body_truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperationSummary {
    pub class: String,
    pub name: String,
    /// Whether a grant for `name` can cover other requests. False if the request couldn't be parsed.
    pub repeatable: bool,
    /// The narrowest entry of an allowlist that covers it, if one would make its approval unnecessary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalState {
    Pending,
    Approved,
    Denied,
    #[serde(rename = "spent")]
    Consumed,
}

impl ApprovalState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Denied => "denied",
            Self::Consumed => "spent",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Pending, Self::Approved, Self::Denied, Self::Consumed].into_iter().find(|state| state.as_str() == name)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Approval {
    pub id: String,
    pub state: ApprovalState,
    pub time: Timestamp,
    pub expires: Timestamp,
    pub connector: String,
    pub session: String,
    pub session_running: bool,
    /// How often the same request was made.
    #[serde(rename = "asks")]
    pub request_count: i64,
    #[serde(flatten)]
    pub request: RequestSummary,
    /// [`ConnectorIdentity::destination`] when the request was enqueued.
    #[serde(skip)]
    pub destination: String,
}

impl Approval {
    /// Whether it can be approved for more than this one request.
    pub fn is_repeatable(&self) -> bool {
        self.request.operations_omitted == 0 && self.request.operations.iter().all(|operation| operation.repeatable)
    }
}

pub struct NewApproval<'a> {
    /// A digest of the whole request.
    pub fingerprint: &'a str,
    /// A digest of the request with a prefix of its body.
    pub prefix_fingerprint: &'a str,
    pub connector: &'a str,
    pub destination: &'a str,
    pub session: &'a str,
    pub request: &'a RequestSummary,
    pub body: &'a [u8],
    /// A pending or denied approval with the same `prefix_fingerprint` stands for this request too.
    pub is_grouped: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct QueueLimits {
    /// How long an approval stays pending after the last identical request.
    pub ttl: Duration,
    pub max_pending: u32,
    pub max_pending_per_connector: u32,
}

/// The result of looking up a request in the queue, with the id of its approval.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ApprovalStatus {
    /// This call created the pending approval.
    Enqueued(String),
    Pending(String),
    /// It was approved, and this call consumed it.
    Consumed(String),
    Denied(String),
    QueueFull,
}

/// What approving a request writes.
pub struct ApprovalUpdate {
    pub connector: ConnectorIdentity,
    /// How long the approval can be consumed.
    pub ttl: Duration,
    pub grants: Vec<Grant>,
    pub grant_ttl: Option<Duration>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn state_has_the_same_name_in_json_and_in_the_database() {
        for name in ["pending", "approved", "denied", "spent"] {
            assert_eq!(serde_json::to_value(ApprovalState::from_name(name)).unwrap(), name);
        }
    }
}
