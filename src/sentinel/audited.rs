//! The last stage: an authorized request that is in the audit log.

use std::sync::Arc;

use super::authorize::Authorized;
use super::denial::Denial;
use super::recorder::{Outcome, Recorder};
use crate::credential::Injection;
use crate::protocol::{Class, Head};

/// The only value that `boundary` sends. Sending consumes it, so each redirect needs a new one.
pub struct Audited(Sendable);

/// The contents of an [`Audited`]. Nothing converts it back.
pub struct Sendable {
    pub head: Head,
    pub class: Class,
    /// The user wrote the host's name out, so it may resolve to a private address.
    pub is_declared: bool,
    pub has_connector: bool,
    pub credential: Option<Injection>,
}

impl Audited {
    pub fn into_sendable(self) -> Sendable {
        self.0
    }
}

pub async fn record_request(recorder: &Arc<Recorder>, request: Authorized<'_>) -> Result<(Audited, Outcome), Denial> {
    let reason = request.get_reason().format_text();
    let outcome = recorder.record_allowed(request.get_context(), &reason, request.get_scrubber()).await?;
    let (context, credential) = request.into_parts();
    let sendable = Sendable {
        head: context.head,
        class: context.class,
        is_declared: context.is_declared,
        has_connector: context.connector.is_some(),
        credential,
    };
    Ok((Audited(sendable), outcome))
}
