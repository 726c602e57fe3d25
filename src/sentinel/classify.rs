//! The third stage: what a request would do. It reads as much of the body as the verdict depends on, and spends nothing.

use http::Method;

use super::body::BodySource;
use super::context::{Denied, RequestContext};
use super::credentials::find_header_owner;
use super::denial::Denial;
use super::reason::AllowReason;
use super::route::{Routed, Target};
use super::rules::Evaluation;
use super::session_rules::SessionRules;
use crate::config::Verdict;
use crate::connector::{Connector, Route};
use crate::protocol::{self, Body, Head, ScanResult, ScanTarget, headers};

pub struct Classified<'a> {
    context: RequestContext<'a>,
    classification: Classification<'a>,
}

pub(super) enum Classification<'a> {
    /// The operations of an API request, with the rules that match them.
    Api(Evaluation),
    /// A request to any other host, with the route that covers it and the verdict for that route.
    Uncredentialed(AllowReason<'a>, Verdict),
}

impl<'a> Classified<'a> {
    /// `None` unless the request is for a connector's own API.
    pub(super) fn get_evaluation_mut(&mut self) -> Option<(&RequestContext<'a>, &mut Evaluation)> {
        let Classification::Api(evaluation) = &mut self.classification else { return None };
        Some((&self.context, evaluation))
    }

    pub(super) fn into_parts(self) -> (RequestContext<'a>, Classification<'a>) {
        (self.context, self.classification)
    }
}

pub async fn classify_request<'a>(
    rules: &SessionRules,
    request: Routed<'a>,
    body: &mut impl BodySource,
) -> Result<Classified<'a>, Denied<'a>> {
    let (mut context, target) = request.into_parts();
    let classification = match target {
        Target::Api(connector, route) => classify_api_request(rules, &mut context, connector, route, body).await,
        Target::Transfer => Ok(Classification::Uncredentialed(AllowReason::Transfer, Verdict::Allow)),
        Target::Download(connector) => {
            let verdict = if connector.policy.read == Verdict::Deny { Verdict::Deny } else { Verdict::Allow };
            check_plain_read(&context, body)
                .await
                .map(|()| Classification::Uncredentialed(AllowReason::Download, verdict))
        }
        Target::Egress(rule) => check_plain_read(&context, body)
            .await
            .map(|()| Classification::Uncredentialed(AllowReason::Egress(rule), Verdict::Allow)),
        Target::Unlisted => check_plain_read(&context, body)
            .await
            .map(|()| Classification::Uncredentialed(AllowReason::Unlisted, Verdict::Ask)),
    };
    match classification {
        Ok(classification) => Ok(Classified { context, classification }),
        Err(denial) => Err(context.deny(denial)),
    }
}

async fn classify_api_request<'a>(
    rules: &SessionRules,
    context: &mut RequestContext<'a>,
    connector: &Connector,
    route: &Route,
    body: &mut impl BodySource,
) -> Result<Classification<'a>, Denial> {
    add_token_flags(context, connector);
    let (snapshot, request) = (context.snapshot, context.head.to_request(connector, route));

    body.read_prefix(protocol::get_strip_limit(&request)).await?;
    let is_own = |name: &_, value: &_| {
        find_header_owner(snapshot, request.url, name, value).is_some_and(|owner| owner.name == connector.name)
    };
    if let Some(prefix) = protocol::strip_credentials(&request, body.get_prefix(), context.has_surrogate, &is_own)? {
        body.replace_prefix(prefix);
    }

    body.read_prefix(protocol::get_body_limit(&request)).await?;
    let evaluate_body = |body: Body, scan: &ScanResult| {
        rules.evaluate_operations(snapshot, connector, protocol::classify_scanned(&request, body, scan))
    };
    let evaluation = 'evaluation: {
        let Some(target) = protocol::get_scan_target(&request) else {
            break 'evaluation evaluate_body(body.get_prefix(), &ScanResult::default());
        };
        // An override only adds an operation. Where that can't change the verdict, the body isn't spooled.
        let is_override = target == ScanTarget::MethodOverride;
        let allows_every_method = is_override && protocol::allows_every_method(&request);
        if allows_every_method || (is_override && !body.get_prefix().complete) {
            let evaluation = evaluate_body(body.get_prefix(), &ScanResult::default());
            if evaluation.verdict == Verdict::Deny || (evaluation.verdict == Verdict::Allow && allows_every_method) {
                break 'evaluation evaluation;
            }
        }
        let scan = Box::new(body.scan_body(target, request.headers).await?);
        evaluate_body(body.get_prefix(), context.scan.insert(scan))
    };
    context.class = evaluation.class;
    context.operation.clone_from(&evaluation.operation);
    let needs_credential = || context.has_surrogate && snapshot.get_credential(connector).is_some();
    if evaluation.verdict != Verdict::Deny && snapshot.is_withheld(connector, route) && needs_credential() {
        return Err(Denial::from_withheld_route(connector, route));
    }
    Ok(Classification::Api(evaluation))
}

/// Adds the header items without which the service rejects the real credential.
fn add_token_flags(context: &mut RequestContext, connector: &Connector) {
    if let Some(tokens) = &connector.kind.bearer_tokens
        && context.has_surrogate
        && context.snapshot.get_token(connector).is_some_and(|token| token.expose().starts_with(&tokens.prefix))
    {
        tokens.flags.iter().for_each(|(name, flag)| headers::add_item(&mut context.head.headers, name, flag));
    }
}

/// A host without a connector is evaluated by method and path alone, so nothing else may change what happens there.
async fn check_plain_read(context: &RequestContext<'_>, body: &mut impl BodySource) -> Result<(), Denial> {
    let Head { method, url, headers } = &context.head;
    if protocol::overrides_method(url, headers) {
        return Err(Denial::from_policy("it overrides its method, and this host is only open to reads"));
    }
    if context.is_websocket {
        let target = format!("{}:{}", url.origin().host, url.origin().port);
        return Err(Denial::from_policy("a WebSocket is a write, and this host is only open to reads")
            .suggest_rule("egress", "tunnel", &target));
    }
    if matches!(*method, Method::GET | Method::HEAD) {
        body.read_prefix(1).await?;
        if !body.get_prefix().bytes.is_empty() {
            return Err(Denial::from_policy("it has a body, and this host is only open to reads"));
        }
    }
    Ok(())
}
