//! The stages between a request's verdict and its audit record. Only `authorize` can set their fields.

use std::sync::Arc;

use crate::connector::Connector;
use crate::credential::Injection;
use crate::secret::Scrubber;
use crate::sentinel::body::BodySource;
use crate::sentinel::context::{Denied, RequestContext};
use crate::sentinel::denial::Denial;
use crate::sentinel::grants::Grants;
use crate::sentinel::reason::AllowReason;
use crate::sentinel::revalidate::Authorization;
use crate::sentinel::rules::Evaluation;
use crate::sentinel::snapshot::PolicySnapshot;

/// A request that needs a grant or an approval.
pub struct Pending<'a> {
    pub(super) context: RequestContext<'a>,
    pub(super) evaluation: Evaluation,
    pub(super) needs_credential: bool,
}

/// A request that the state at its arrival allows. It still has to pass the current state and its rate limit.
pub struct Allowed<'a> {
    pub(super) context: RequestContext<'a>,
    pub(super) reason: AllowReason<'a>,
    pub(super) needs_credential: bool,
    /// Of the request, and of its WebSocket.
    pub(super) grants: [Option<Grants>; 2],
    /// The authorization of the request whose response issued this request's ticket.
    pub(super) parent: Option<Arc<Authorization>>,
    pub(super) has_waited: bool,
}

impl<'a> Allowed<'a> {
    pub(super) fn new(context: RequestContext<'a>, reason: AllowReason<'a>) -> Self {
        Self { context, reason, needs_credential: false, grants: [None, None], parent: None, has_waited: false }
    }

    /// Whether a slow body or an approval has left time for an apply.
    pub fn has_waited(&self) -> bool {
        self.has_waited
    }

    /// Ends the request with a `failure` of the boundary's.
    pub fn fail(self, failure: Denial) -> Denied<'a> {
        self.context.deny(failure)
    }

    #[cfg(test)]
    pub(in crate::sentinel) fn skip_confirmation(self, snapshot: &Arc<PolicySnapshot>) -> Authorized<'a> {
        self.into_authorized(snapshot)
    }

    /// `snapshot` is the last state that the request was checked against.
    pub(super) fn into_authorized(self, snapshot: &Arc<PolicySnapshot>) -> Authorized<'a> {
        Authorized { allowed: self, snapshot: snapshot.clone(), credential: None }
    }
}

/// A request that has passed every check, and may be sent once it is audited.
pub struct Authorized<'a> {
    pub(super) allowed: Allowed<'a>,
    /// The state that the credential comes from.
    pub(super) snapshot: Arc<PolicySnapshot>,
    pub(super) credential: Option<Injection>,
}

impl<'a> Authorized<'a> {
    pub fn get_context(&self) -> &RequestContext<'a> {
        &self.allowed.context
    }

    pub fn get_reason(&self) -> &AllowReason<'a> {
        &self.allowed.reason
    }

    /// The connector whose credential the request gets, if any.
    pub fn get_credential_owner(&self) -> Option<&'a Connector> {
        self.allowed.context.connector.filter(|_| self.allowed.needs_credential)
    }

    /// Ends the request with a `failure` of the boundary's.
    pub fn fail(self, failure: Denial) -> Denied<'a> {
        self.allowed.fail(failure)
    }

    /// What the request is revalidated with while it is in flight. Its grants last as long as the result.
    pub fn take_authorization(&mut self, body: &mut impl BodySource) -> Authorization {
        let Allowed { context, grants, parent, .. } = &mut self.allowed;
        Authorization::for_request(&self.snapshot, context, body, std::mem::take(grants), parent.take())
    }

    pub(in crate::sentinel) fn get_scrubber(&self) -> &Scrubber {
        self.snapshot.get_scrubber()
    }

    pub(in crate::sentinel) fn into_parts(self) -> (RequestContext<'a>, Option<Injection>) {
        (self.allowed.context, self.credential)
    }
}
