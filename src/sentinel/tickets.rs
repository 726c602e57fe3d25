//! What services have issued in response to allowed requests, and so what may follow those requests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use http::Method;

use super::revalidate::Authorization;
use super::snapshot::PolicySnapshot;
use crate::connector::Connector;
use crate::pattern::Pattern;
use crate::protocol::{self, Body, Claim, Link, Operation, Request, Ticket};
use crate::sync::lock;
use crate::url::{Host, Url};

/// The oldest is evicted first.
const MAX_TICKETS: usize = 4096;

#[derive(Default)]
pub struct TicketTable(Mutex<VecDeque<Entry>>);

struct Entry {
    ticket: Ticket,
    connector_name: String,
    /// The state that it was issued under.
    snapshot: Arc<PolicySnapshot>,
    /// Of the request whose response issued it.
    issuer: Arc<Authorization>,
}

impl Entry {
    fn matches_claim(&self, connector: &Connector, claim: &Claim) -> bool {
        self.ticket.claim == *claim && self.connector_name == connector.name
    }

    /// A ticket expires when its connector's policy or routes change, so a narrower policy applies at once.
    fn is_valid(&self, current: &PolicySnapshot) -> bool {
        let previous = self.snapshot.routes.find_connector(&self.connector_name);
        std::ptr::eq(&*self.snapshot, current)
            || previous
                .is_some_and(|previous| previous.routes.iter().all(|route| current.has_same_policy(previous, route)))
    }
}

impl TicketTable {
    /// Stores those of `tickets` that stay within the hosts of the connector's kind.
    pub fn issue_tickets(
        &self,
        snapshot: &Arc<PolicySnapshot>,
        connector: &Connector,
        issuer: &Arc<Authorization>,
        tickets: Vec<Ticket>,
    ) {
        for ticket in tickets {
            if matches!(&ticket.claim, Claim::Link(url) if !is_linkable(connector, url)) {
                continue;
            }
            let (connector_name, issuer) = (connector.name.clone(), issuer.get_root());
            let mut entries = lock(&self.0);
            if entries.len() == MAX_TICKETS {
                entries.pop_front();
            }
            entries.push_back(Entry { ticket, connector_name, snapshot: snapshot.clone(), issuer });
        }
    }

    pub(super) fn has_link_to(&self, host: &Host) -> bool {
        lock(&self.0).iter().any(|entry| matches!(&entry.ticket.claim, Claim::Link(url) if url.origin().host == *host))
    }

    /// The newest valid link to `url` for `method`.
    pub(super) fn find_link<'a>(
        &self,
        snapshot: &'a PolicySnapshot,
        method: &Method,
        url: &Url,
    ) -> Option<(&'a Connector, Link)> {
        let entries = lock(&self.0);
        let mut for_url =
            entries.iter().rev().filter(|entry| matches!(&entry.ticket.claim, Claim::Link(own) if own == url));
        for_url.find_map(|entry| {
            let link = entry.ticket.link.as_ref().filter(|link| link.method == method && entry.is_valid(snapshot))?;
            Some((snapshot.routes.find_connector(&entry.connector_name)?, link.clone()))
        })
    }

    /// The issuer of the newest ticket for `claim`.
    pub(super) fn find_issuer(&self, connector: &Connector, claim: &Claim) -> Option<Arc<Authorization>> {
        lock(&self.0).iter().rev().find(|entry| entry.matches_claim(connector, claim)).map(|entry| entry.issuer.clone())
    }

    /// The authorization of the upload that `request` continues, if any. A single-use step spends all of its tickets.
    pub(super) fn redeem_upload_step(
        &self,
        snapshot: &PolicySnapshot,
        request: &Request,
        body: Body,
    ) -> Option<Arc<Authorization>> {
        let connector = request.connector;
        let step = protocol::get_inspector(request).describe_upload_step(request, body)?;
        let needs_approval =
            step.operations.as_ref().is_some_and(|steps| has_own_ask_rule(&connector.policy.ask, steps));
        if needs_approval || protocol::overrides_method(request.url, request.headers) {
            return None;
        }
        let issuer = self.find_issuer(connector, step.claims.first()?)?;
        let mut entries = lock(&self.0);
        let has_ticket =
            |claim| entries.iter().any(|entry| entry.matches_claim(connector, claim) && entry.is_valid(snapshot));
        if !step.claims.iter().all(has_ticket) {
            return None;
        }
        if step.is_single_use {
            entries.retain(|entry| !step.claims.iter().any(|claim| entry.matches_claim(connector, claim)));
        }
        Some(issuer)
    }
}

/// Whether an `ask` rule matches a later step, and wasn't answered at the first.
fn has_own_ask_rule(ask_rules: &[Pattern], [first_step, later_step]: &[Operation; 2]) -> bool {
    let was_answered = |rule: &Pattern| !rule.has_conditions() && rule.matches_any_form(&first_step.subject());
    ask_rules.iter().any(|rule| rule.matches_any_form(&later_step.subject()) && !was_answered(rule))
}

/// A self-hosted server keeps its storage on its own host, or on names below it.
fn is_linkable(connector: &Connector, url: &Url) -> bool {
    let (origin, own) = (url.origin(), connector.routes[0].base.origin());
    let is_below = || origin.host.to_string().ends_with(&format!(".{}", own.host));
    let mut listed = connector.kind.linked_hosts.iter().chain(&connector.kind.downloads);
    (connector.self_hosted
        && origin.tls == own.tls
        && origin.port == own.port
        && (origin.host == own.host || is_below()))
        || (origin.tls && listed.any(|host| host.matches(&origin.host, origin.port)))
}
