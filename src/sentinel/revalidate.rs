//! What a request was allowed under, and whether that still holds.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use jiff::Timestamp;

use super::body::BodySource;
use super::context::RequestContext;
use super::denial::Denial;
use super::grants::Grants;
use super::layers::{check_request_ceiling, check_tunnel_ceiling};
use super::routing::RouteMatch;
use super::rules::evaluate_rules;
use super::session_rules::SessionRules;
use super::snapshot::PolicySnapshot;
use crate::config::Verdict;
use crate::credential::Destination;
use crate::protocol::{self, Body, Head, MAX_BODY, Operation, Request, ScanResult};
use crate::secret::Scrubber;
use crate::sync::lock;

/// A larger body is kept only until the first check.
const MAX_RETAINED_BODY: usize = 64 * 1024;

pub struct Authorization {
    head: Head,
    target: Target,
    /// The rule wrote the host's name out, so the request may have reached a private address.
    is_declared: bool,
    /// The grants of the request, and of its WebSocket.
    grants: [Option<Grants>; 2],
    /// The authorization of the request whose response issued this request's URL.
    parent: Option<Arc<Self>>,
    evidence: Mutex<Evidence>,
}

enum Target {
    Tunnel,
    Egress,
    Connector {
        name: String,
        has_surrogate: bool,
        /// The request is for the connector's API, and not for a download host or an issued URL.
        is_api: bool,
        is_websocket: bool,
    },
}

/// What a later policy is evaluated on.
struct Evidence {
    /// The last state that allowed the request.
    snapshot: Arc<PolicySnapshot>,
    /// The complete body, until `operations` replaces it.
    body: Option<Bytes>,
    scan: Option<Box<ScanResult>>,
    operations: Vec<Operation>,
}

impl Authorization {
    /// `snapshot` is the last state that allowed the request.
    pub(super) fn for_request(
        snapshot: &Arc<PolicySnapshot>,
        context: &mut RequestContext,
        body: &mut impl BodySource,
        grants: [Option<Grants>; 2],
        parent: Option<Arc<Self>>,
    ) -> Self {
        let target = context.connector.map_or(Target::Egress, |connector| Target::Connector {
            name: connector.name.clone(),
            has_surrogate: context.has_surrogate,
            is_api: context.route.is_some(),
            is_websocket: context.is_websocket,
        });
        let (bytes, scan) = (context.route.and_then(|_| body.share_bytes()), context.scan.take());
        let operations = match context.to_request().filter(|_| bytes.is_none()) {
            Some(request) => summarize_body(&request, body.get_prefix(), scan.as_deref()),
            None => Vec::new(),
        };
        let evidence = Mutex::new(Evidence { snapshot: snapshot.clone(), body: bytes, scan, operations });
        Self { head: context.head.clone(), target, is_declared: context.is_declared, grants, parent, evidence }
    }

    pub(super) fn for_tunnel(context: &RequestContext) -> Self {
        let evidence =
            Mutex::new(Evidence { snapshot: context.snapshot.clone(), body: None, scan: None, operations: Vec::new() });
        let (head, is_declared) = (context.head.clone(), context.is_declared);
        Self { head, target: Target::Tunnel, is_declared, grants: [None, None], parent: None, evidence }
    }

    /// The request as it was authorized, without any credential.
    pub fn get_head(&self) -> &Head {
        &self.head
    }

    /// The authorization that a URL issued to this request depends on. Chains of issued URLs share their first.
    pub(super) fn get_root(self: &Arc<Self>) -> Arc<Self> {
        self.release_large_body(&mut lock(&self.evidence));
        self.parent.clone().unwrap_or_else(|| self.clone())
    }

    /// The scrubber of the last state that allowed the request.
    pub fn get_scrubber(&self) -> Arc<Scrubber> {
        lock(&self.evidence).snapshot.get_scrubber().clone()
    }

    pub fn list_grant_ids(&self) -> impl Iterator<Item = &String> {
        let grants = self.grants.iter().chain(self.parent.iter().flat_map(|parent| &parent.grants));
        grants.flatten().flat_map(Grants::list_ids)
    }

    /// `ended_ids` are the grants that no longer exist. If they can't be listed, no grant counts as valid.
    pub fn check_grants(&self, ended_ids: &Result<HashSet<String>, Denial>) -> Result<(), Denial> {
        let ended_ids = match ended_ids {
            Ok(ended_ids) => ended_ids,
            Err(failure) => return self.list_grant_ids().next().map_or(Ok(()), |_| Err(failure.clone())),
        };
        match self.list_grant_ids().find(|id| ended_ids.contains(*id)) {
            Some(id) => Err(Denial::from_policy(format!("grant or approval {id} was revoked or has expired"))),
            None => Ok(()),
        }
    }

    /// Evaluates the request under `current`, spending nothing.
    pub fn check_policy(&self, rules: &SessionRules, current: &Arc<PolicySnapshot>) -> Result<(), Denial> {
        if let Some(parent) = &self.parent {
            parent.check_policy(rules, current)?;
        }
        let mut evidence = lock(&self.evidence);
        self.release_large_body(&mut evidence);
        // A WebSocket can carry new writes, so low-trust text affects it without an apply.
        if !Arc::ptr_eq(&evidence.snapshot, current)
            || matches!(self.target, Target::Connector { is_websocket: true, .. })
        {
            self.evaluate_policy(rules, &evidence, current)?;
            evidence.snapshot = current.clone();
        }
        Ok(())
    }

    fn evaluate_policy(
        &self,
        rules: &SessionRules,
        evidence: &Evidence,
        current: &PolicySnapshot,
    ) -> Result<(), Denial> {
        let Target::Connector { ref name, has_surrogate, is_api, is_websocket } = self.target else {
            return self.check_egress(rules, current);
        };
        let connector =
            current.routes.find_connector(name).ok_or_else(|| Denial::from_policy("its connector was removed"))?;
        let previous = &evidence.snapshot;
        let credential = get_credential_identity(previous, name).filter(|_| has_surrogate && is_api);
        if credential.is_some() && credential != get_credential_identity(current, name) {
            return Err(Denial::from_policy("its credential was removed, replaced or rebound"));
        }
        let route = match self.find_route(current) {
            Some(RouteMatch::Connector(owner, route)) if is_api && owner.name == *name => route,
            _ if !is_api && self.parent.is_some() => return Ok(()),
            Some(RouteMatch::Download(owner)) if owner.policy.read != Verdict::Deny => return Ok(()),
            Some(RouteMatch::Download(_)) => {
                return Err(Denial::from_policy("it is no longer allowed: the default for reads"));
            }
            _ => return Err(Denial::from_policy("its URL no longer belongs to its connector")),
        };
        if !is_websocket
            && previous.routes.find_connector(name).is_some_and(|earlier| current.has_same_policy(earlier, route))
        {
            return Ok(());
        }
        let request = self.head.to_request(connector, route);
        let operations = match &evidence.body {
            Some(bytes) => list_operations(&request, to_body(bytes), evidence.scan.as_deref()),
            None => evidence.operations.clone(),
        };
        let mut evaluation = match is_websocket {
            true => rules.evaluate_operations(current, connector, operations),
            false => evaluate_rules(connector, operations, None),
        };
        // A session grant may have conditions that none of the connector's rules has.
        if let Some(bytes) = evidence.body.as_ref().filter(|_| evaluation.verdict == Verdict::Ask) {
            protocol::add_fields(&request, to_body(bytes), &mut evaluation.asked);
        }
        match evaluation.verdict {
            Verdict::Allow => Ok(()),
            Verdict::Ask if self.parent.is_some() || self.list_grant_ids().next().is_some() => Ok(()),
            Verdict::Ask if rules.apply_session_grants(connector, &mut evaluation.asked).is_some() => Ok(()),
            // As at admission, only a deny rule stops the later steps of an upload.
            Verdict::Deny if self.parent.is_some() && evaluation.missing_allow.is_some() => Ok(()),
            _ => Err(Denial::from_policy(format!("it is no longer allowed: {}", evaluation.reason))),
        }
    }

    fn check_egress(&self, rules: &SessionRules, current: &PolicySnapshot) -> Result<(), Denial> {
        let origin = self.head.url.origin();
        match (&self.target, self.find_route(current)) {
            (Target::Tunnel, _) => check_tunnel_ceiling(current, &origin.host, origin.port)?,
            (_, Some(RouteMatch::Connector(..) | RouteMatch::Download(_))) => {}
            _ => check_request_ceiling(current, &self.head)?,
        }
        let is_wildcard = match (&self.target, self.find_route(current)) {
            (Target::Tunnel, _) => current.routes.find_tunnel(&origin.host, origin.port).map(|rule| rule.wildcard),
            (_, Some(RouteMatch::Egress(rule))) => Some(rule.host.wildcard),
            (_, Some(RouteMatch::Unlisted)) if self.list_grant_ids().next().is_some() => Some(true),
            // A connector that was added for the host decides from now on.
            (_, Some(RouteMatch::Download(connector))) if connector.policy.read != Verdict::Deny => Some(false),
            (_, Some(RouteMatch::Connector(connector, route))) => {
                let operations = summarize_body(&self.head.to_request(connector, route), Body::whole(b""), None);
                let evaluation = rules.evaluate_operations(current, connector, operations);
                (evaluation.verdict == Verdict::Allow).then_some(false)
            }
            _ => None,
        };
        match is_wildcard {
            Some(is_wildcard) if !(is_wildcard && self.is_declared) => Ok(()),
            _ => Err(Denial::from_policy("its egress rule no longer applies")),
        }
    }

    fn find_route<'a>(&self, snapshot: &'a PolicySnapshot) -> Option<RouteMatch<'a>> {
        let owner = match &self.target {
            Target::Connector { name, has_surrogate: true, .. } => snapshot.routes.find_connector(name),
            _ => None,
        };
        snapshot.routes.find_route(&self.head.method, &self.head.url, owner).ok()
    }

    fn release_large_body(&self, evidence: &mut Evidence) {
        if let Some(body) = evidence.body.take_if(|body| body.len() > MAX_RETAINED_BODY)
            && let Some(RouteMatch::Connector(connector, route)) = self.find_route(&evidence.snapshot)
        {
            evidence.operations =
                summarize_body(&self.head.to_request(connector, route), to_body(&body), evidence.scan.as_deref());
        }
    }
}

/// The operations of a request whose `body` won't be available later. Fields that no rule needed are unknown, so a
/// new `deny` rule with conditions matches them.
fn summarize_body(request: &Request, body: Body, scan: Option<&ScanResult>) -> Vec<Operation> {
    let mut operations = list_operations(request, body, scan);
    if !protocol::needs_fields(protocol::get_inspector(request), request) {
        let plain_operations = operations.iter_mut().filter(|operation| !operation.is_graphql());
        plain_operations.for_each(|operation| operation.fields.mark_incomplete());
    }
    operations
}

/// Classifies a request again, with the `scan` that it was allowed with.
fn list_operations(request: &Request, body: Body, scan: Option<&ScanResult>) -> Vec<Operation> {
    scan.map_or_else(
        || protocol::classify_request(request, body),
        |scan| protocol::classify_scanned(request, body, scan),
    )
}

fn to_body(bytes: &[u8]) -> Body<'_> {
    Body { bytes, complete: bytes.len() <= MAX_BODY }
}

/// Tells one stored credential from another. An OAuth refresh changes neither part.
fn get_credential_identity<'a>(
    snapshot: &'a PolicySnapshot,
    connector_name: &str,
) -> Option<(Timestamp, &'a Destination)> {
    let connector = snapshot.routes.find_connector(connector_name)?;
    snapshot.get_credential(connector)?;
    let binding = snapshot.applied.bindings.get(&connector.service)?;
    Some((binding.stored_at, &binding.destination))
}
