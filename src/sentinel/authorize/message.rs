//! The verdict on a client message of an inference WebSocket, as a POST of its JSON to the socket's URL.

use std::sync::Arc;

use http::header::{CONNECTION, CONTENT_ENCODING, CONTENT_TYPE, SEC_WEBSOCKET_KEY, UPGRADE};
use http::{HeaderMap, HeaderValue, Method};

use super::stages::{Allowed, Authorized};
use crate::config::Verdict;
use crate::protocol::inference::{is_inference_socket, list_inference_operations};
use crate::protocol::{Body, Head, ScanResult};
use crate::sentinel::approval::obtain_consent;
use crate::sentinel::body::BodySource;
use crate::sentinel::context::{Denied, RequestContext};
use crate::sentinel::denial::Denial;
use crate::sentinel::reason::AllowReason;
use crate::sentinel::rules::Evaluation;
use crate::sentinel::session::Sentinel;
use crate::sentinel::session_rules::SessionRules;
use crate::sentinel::snapshot::PolicySnapshot;

/// The request that each message of one WebSocket stands for.
pub struct MessageTemplate {
    connector_name: String,
    head: Head,
}

impl MessageTemplate {
    /// `None` unless `handshake` opens a WebSocket that carries inference.
    pub fn from_handshake(handshake: &Authorized) -> Option<Self> {
        let context = handshake.get_context();
        let request = context.to_request().filter(is_inference_socket)?;
        let mut head = Head { method: Method::POST, ..context.head.clone() };
        // An approval has to match the same message on a new connection, which has another key.
        for name in [CONNECTION, UPGRADE, CONTENT_ENCODING, SEC_WEBSOCKET_KEY] {
            head.headers.remove(name);
        }
        head.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Some(Self { connector_name: request.connector.name.clone(), head })
    }

    pub fn get_headers(&self) -> &HeaderMap {
        &self.head.headers
    }
}

/// Shows that a message is plain inference, which the handshake's verdict and audit record cover.
pub struct Covered(());

pub enum MessageDecision<'a> {
    Covered(Covered),
    Allow(Box<Allowed<'a>>),
}

/// `scan` is of the whole `body`. It waits for consent where the rules ask.
pub async fn authorize_message<'a>(
    sentinel: &Sentinel,
    snapshot: &'a Arc<PolicySnapshot>,
    template: &MessageTemplate,
    body: &mut impl BodySource,
    scan: &ScanResult,
) -> Result<MessageDecision<'a>, Denied<'a>> {
    let mut context = RequestContext::new(snapshot, template.head.clone());
    let consent =
        match evaluate_message(&sentinel.rules, &mut context, &template.connector_name, body.get_prefix(), scan) {
            Ok(None) => return Ok(MessageDecision::Covered(Covered(()))),
            Ok(Some(evaluation)) if evaluation.verdict == Verdict::Allow => {
                Ok((AllowReason::Rule(evaluation.reason), [None, None]))
            }
            Ok(Some(evaluation)) => {
                let consent = obtain_consent(sentinel, &context, body, evaluation).await;
                consent.map(|(reason, grants)| (AllowReason::Consent(reason), grants))
            }
            Err(denial) => Err(denial),
        };
    match consent {
        Ok((reason, grants)) => {
            Ok(MessageDecision::Allow(Box::new(Allowed { grants, ..Allowed::new(context, reason) })))
        }
        Err(denial) => Err(context.deny(denial)),
    }
}

/// Checks a message against the `current` state, since waiting for consent leaves time for an apply.
pub fn confirm_message<'a>(
    rules: &SessionRules,
    message: Allowed<'a>,
    current: &Arc<PolicySnapshot>,
    body: Body,
    scan: &ScanResult,
) -> Result<Authorized<'a>, Denied<'a>> {
    let mut current_context = RequestContext::new(current, message.context.head.clone());
    match evaluate_message(rules, &mut current_context, message.context.get_connector_name(), body, scan) {
        Ok(_) => Ok(message.into_authorized(current)),
        Err(denial) => Err(message.fail(denial)),
    }
}

/// Returns `None` for plain inference, and an error for the verdict `deny`.
fn evaluate_message(
    rules: &SessionRules,
    context: &mut RequestContext,
    connector_name: &str,
    body: Body,
    scan: &ScanResult,
) -> Result<Option<Evaluation>, Denial> {
    let snapshot = context.snapshot;
    let connector = snapshot.routes.find_connector(connector_name);
    let api = connector.and_then(|connector| Some((connector, connector.find_route(&context.head.url)?.0)));
    let (connector, route) = api.ok_or_else(|| Denial::from_policy("its URL no longer belongs to its connector"))?;
    (context.connector, context.route) = (Some(connector), Some(route));
    let operations = list_inference_operations(&context.head.to_request(connector, route), body, scan);
    if operations.is_empty() {
        return Ok(None);
    }
    let evaluation = rules.evaluate_operations(snapshot, connector, operations);
    (context.class, context.operation) = (evaluation.class, evaluation.operation.clone());
    if evaluation.verdict == Verdict::Deny { Err(evaluation.to_denial(connector_name)) } else { Ok(Some(evaluation)) }
}
