//! The path of every HTTP request, from top to bottom:
//! normalize → route → classify → authorize → audit → inject → send → scrub.
//!
//! Each verdict comes from `sentinel`. This file supplies the I/O between its stages.

use std::pin::pin;
use std::sync::Arc;

use http::header::RANGE;
use http::{HeaderValue, Response, StatusCode};
use hyper::upgrade::OnUpgrade;

use super::body::{BodyBudget, RequestBody};
use super::denials::{DenialCounter, render_denial, render_protocol_denial};
use super::in_flight::InFlightMonitor;
use super::incoming::{ClientTraits, IncomingRequest};
use super::oauth::{ExpiryWatcher, TokenCache};
use super::redirect::restore_surrogate;
use super::renewal::CredentialRenewer;
use super::response::{
    Body, Filter, McpFilter, ObjectFlag, ObjectTable, RangeRequest, RelayError, RelayOptions, collect_tickets,
    relay_response,
};
use super::snapshot::{Snapshot, SnapshotCache};
use super::upstream::OutgoingRequest;
use super::websocket::{MessageForwarder, switch_protocols};
use super::wire;
use crate::protocol::{self, Head, mcp};
use crate::sentinel::{self, Authorized, BodySource, Decision, Denial, Denied, MessageTemplate, Normalized, Sentinel};

pub struct Pipeline {
    pub snapshots: Arc<SnapshotCache>,
    pub sentinel: Arc<Sentinel>,
    pub tokens: Arc<TokenCache>,
    pub renewer: CredentialRenewer,
    pub monitor: Arc<InFlightMonitor>,
    pub denials: Arc<DenialCounter>,
    pub body_budget: Arc<BodyBudget>,
    pub objects: Arc<ObjectTable>,
    pub lists_denied_tools: bool,
}

/// Marks the error response to a range request that could succeed as a request for the whole object.
#[derive(Clone)]
struct NeedsWholeFetch;

impl Pipeline {
    pub async fn handle_request(&self, request: IncomingRequest) -> Response<Body> {
        match request.clone_range_head() {
            Some(head) => Box::pin(self.handle_range_request(request, head)).await,
            None => self.run_stages(request, None).await,
        }
    }

    /// A range of a compressed object can be scanned only from offset 0. The request for that passes every stage too.
    async fn handle_range_request(&self, request: IncomingRequest, mut head: Head) -> Response<Body> {
        let is_multi_range = head.headers.get(RANGE).is_some_and(|value| value.as_bytes().contains(&b','));
        let needs_whole_fetch = self.objects.get_entry(&head.url, ObjectFlag::NeedsWholeFetch { is_multi_range });
        let client = request.client;
        if !needs_whole_fetch.is_set() {
            let response = self.run_stages(request, None).await;
            if response.extensions().get::<NeedsWholeFetch>().is_none() {
                return response;
            }
            needs_whole_fetch.set_flag();
        }
        let range = RangeRequest::widen_to_object(&mut head, self.snapshots.get_cached().get_scrubber());
        self.run_stages(IncomingRequest::from_head(head, client), Some(range)).await
    }

    /// `range` is what the client requested, if the range headers of `request` have been replaced.
    async fn run_stages(&self, request: IncomingRequest, range: Option<RangeRequest>) -> Response<Body> {
        let IncomingRequest { mut head, mut body, upgrade, client } = request;
        body.set_budget(&self.body_budget);
        let snapshot = self.snapshots.load_for_request().await.unwrap_or_else(|error| {
            head.set_failure(Denial::from_internal_error(error.message));
            self.snapshots.get_cached()
        });
        if let Some(response) = sentinel::intercept_request(&snapshot, &mut head, &mut body).await {
            body.drain_on_drop();
            return response.map(Body::Whole);
        }
        let (authorized, current) = match self.authorize_request(&snapshot, head, &mut body).await {
            Ok(authorized) => authorized,
            Err(denied) => {
                let denial = self.sentinel.recorder.record_denial(&denied);
                let denial = self.denials.report_denial(snapshot.get_scrubber(), denial);
                // muse's own clients parse muse's own error format.
                if client.is_own {
                    return render_denial(&denial);
                }
                return render_protocol_denial(&denial, denied.get_context(), body.get_prefix());
            }
        };
        let class = authorized.get_context().get_class();
        let mut response = match self.forward_request(&current, authorized, body, upgrade, client, range).await {
            Ok(response) => response,
            Err(RelayError { denial, needs_whole_fetch: true }) => {
                let mut response = render_denial(&denial);
                response.extensions_mut().insert(NeedsWholeFetch);
                response
            }
            Err(error) => render_denial(&self.denials.report_denial(current.get_scrubber(), error.denial)),
        };
        if client.is_own {
            response.headers_mut().insert(wire::CLASS, HeaderValue::from_static(class.as_str()));
        }
        response
    }

    /// Also returns the state that the request was last checked against, which may be newer than `snapshot`.
    async fn authorize_request<'a>(
        &self,
        snapshot: &'a Arc<Snapshot>,
        normalized: Normalized,
        body: &mut RequestBody,
    ) -> Result<(Authorized<'a>, Arc<Snapshot>), Denied<'a>> {
        let Sentinel { tickets, rules, .. } = &*self.sentinel;
        let routed = sentinel::route_request(tickets, &snapshot.policy, normalized)?;
        let classified = sentinel::classify_request(rules, routed, body).await?;
        let classified = sentinel::check_tool_definition(&self.sentinel, classified, body.get_prefix()).await?;
        let allowed = match sentinel::authorize_request(tickets, classified, body.get_prefix()) {
            Decision::Allow(allowed) => allowed,
            Decision::Ask(pending) => Box::pin(sentinel::wait_for_consent(&self.sentinel, pending, body)).await?,
            Decision::AskAboutHost(pending) => {
                let load_policy = || Ok(self.snapshots.load_current()?.policy.clone());
                Box::pin(sentinel::wait_for_host_consent(&self.sentinel, pending, load_policy)).await?
            }
            Decision::Deny(denied) => return Err(denied),
        };
        let mut current = match allowed.has_waited().then(|| self.snapshots.load_current()).transpose() {
            Ok(reloaded) => reloaded.unwrap_or_else(|| snapshot.clone()),
            Err(error) => return Err(allowed.fail(error.into())),
        };
        let authorized = sentinel::confirm_request(&self.sentinel, allowed, &current.policy).await?;
        if let Some(connector) = authorized.get_credential_owner() {
            current = match self.renewer.renew_if_due(&self.snapshots, current, connector).await {
                Ok(renewed) => renewed,
                Err(failure) => return Err(authorized.fail(failure)),
            };
            current = match self.tokens.refresh_if_due(current, connector).await {
                Ok(refreshed) => refreshed,
                Err(failure) => return Err(authorized.fail(failure)),
            };
        }
        Ok((sentinel::release_credential(authorized, &current.policy)?, current))
    }

    async fn forward_request(
        &self,
        snapshot: &Arc<Snapshot>,
        mut authorized: Authorized<'_>,
        mut body: RequestBody,
        upgrade: Option<OnUpgrade>,
        client: ClientTraits,
        range: Option<RangeRequest>,
    ) -> Result<Response<Body>, RelayError> {
        let (api, class) = (authorized.get_context().get_api(), authorized.get_context().get_class());
        let (credential_owner, scrubber) = (authorized.get_credential_owner(), snapshot.get_scrubber());
        let (context, body_prefix) = (authorized.get_context(), body.get_prefix());
        let exchange = context.to_request().and_then(|request| mcp::Exchange::from_request(&request, body_prefix));
        let content_source = context.get_connector().filter(|_| exchange.as_ref().is_none_or(|it| !it.is_setup));
        let forwarder = upgrade.as_ref().and_then(|_| self.create_message_forwarder(&authorized));
        let in_flight = self.monitor.register_request(authorized.take_authorization(&mut body));

        let (audited, mut outcome) = sentinel::record_request(&self.sentinel.recorder, authorized).await?;

        let upload = client.is_http2.then(|| body.watch_upload()).flatten();
        let mut outgoing = OutgoingRequest::new(audited, body);
        outgoing.is_client_http2 = client.is_http2;
        let range = range.unwrap_or(outgoing.widen_range(scrubber));
        let sending = pin!(snapshot.upstream.send_request(outgoing, Some(&in_flight), scrubber));
        let sent = in_flight.state.run_until_aborted(sending).await.flatten();
        let (mut response, lease) =
            sent.inspect_err(|failure| outcome.finish(Some(scrubber.scrubbed(&failure.reason).into())))?;

        if let Some(connector) = content_source {
            self.sentinel.note_response(connector);
        }
        if let Some(connector) = credential_owner.filter(|_| response.status() == StatusCode::UNAUTHORIZED) {
            self.tokens.report_rejection(snapshot, connector);
        }
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            return Ok(switch_protocols(response, upgrade, forwarder, in_flight.clone(), scrubber.clone(), outcome)?);
        }
        let authorization = &in_flight.authorization;
        if let Some(connector) = credential_owner {
            restore_surrogate(
                &self.snapshots,
                snapshot,
                connector,
                &authorization.get_head().url,
                response.headers_mut(),
            );
        }
        let request = api.map(|(connector, route)| authorization.get_head().to_request(connector, route));
        let masker = request.and_then(|request| protocol::create_field_masker(&request, response.headers()));
        let watcher = credential_owner.and_then(|connector| ExpiryWatcher::new(&self.tokens, snapshot, connector));
        let ticket_source = request
            .as_ref()
            .and_then(protocol::get_ticket_source)
            .filter(|source| (source.matches_status)(response.status()));
        let options = RelayOptions {
            filter: Filter::new(scrubber.clone(), masker, watcher),
            range,
            needs_plaintext: client.is_own
                || exchange.is_some()
                || ticket_source.is_some_and(|source| source.needs_body),
            objects: &self.objects,
            upload,
        };
        let mut response = relay_response(response, lease, options, outcome, &in_flight).await?;

        // Before the client can act on the URLs in it.
        if let Some((request, source)) = request.as_ref().zip(ticket_source) {
            let tickets = Box::pin(collect_tickets(source, request, class, &mut response)).await?;
            self.sentinel.tickets.issue_tickets(&snapshot.policy, request.connector, authorization, tickets);
        }
        if let Some((exchange, (connector, route))) = exchange.zip(api) {
            let filter = McpFilter {
                sentinel: self.sentinel.clone(),
                snapshot: snapshot.clone(),
                authorization: authorization.clone(),
                connector: connector.clone(),
                route: route.clone(),
                exchange,
                lists_denied_tools: self.lists_denied_tools,
            };
            response = Box::pin(filter.filter_response(response)).await?;
        }
        Ok(response)
    }

    /// `None` for a WebSocket whose messages need no verdicts.
    fn create_message_forwarder(&self, handshake: &Authorized) -> Option<Box<MessageForwarder>> {
        Some(Box::new(MessageForwarder {
            template: MessageTemplate::from_handshake(handshake)?,
            snapshots: self.snapshots.clone(),
            sentinel: self.sentinel.clone(),
            denials: self.denials.clone(),
            body_budget: self.body_budget.clone(),
        }))
    }
}
