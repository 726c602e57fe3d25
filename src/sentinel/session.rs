//! The components with which one session's requests are decided.

use std::collections::HashSet;
use std::sync::Arc;

use tokio::sync::Semaphore;

use super::consent::{Attendance, Consent};
use super::denial::Denial;
use super::grants::query_consent;
use super::recorder::Recorder;
use super::session_rules::SessionRules;
use super::snapshot::PolicySnapshot;
use super::tickets::TicketTable;
use super::unlisted::UnlistedHosts;
use crate::audit::Log;
use crate::connector::Connector;
use crate::error::Result;
use crate::pattern::Pattern;
use crate::protocol::google_token;
use crate::url::Host;
use crate::vault::{AppliedState, Project};

/// What all requests together may retain while they wait for their remaining upload or for an approval.
const MAX_PENDING_BYTES: usize = 32 << 20;

pub struct Sentinel {
    pub log: Arc<Log>,
    pub recorder: Arc<Recorder>,
    pub rules: SessionRules,
    pub tickets: TicketTable,
    pub unlisted_hosts: UnlistedHosts,
    pub(super) consent: Arc<Consent>,
    /// One permit for each byte.
    pub(super) pending_memory: Semaphore,
    /// A person is at the terminal to answer, so an asked request doesn't wait for `[policy] wait`.
    pub(super) is_interactive: bool,
}

impl Sentinel {
    /// `grants` are from `exec --grant`, by connector name.
    pub fn new(
        project: &Project,
        applied: &AppliedState,
        session_id: &str,
        grants: Vec<(String, Pattern)>,
        is_interactive: bool,
        attendance: Option<Attendance>,
    ) -> Result<Self> {
        let log = Arc::new(Log::new(&project.state_dir, applied, session_id));
        for (connector, pattern) in &grants {
            log.record_event("grant", connector, &format!("for this session: {pattern}"))?;
        }
        Ok(Self {
            recorder: Arc::new(Recorder::new(log.clone())),
            log,
            rules: SessionRules::new(grants),
            tickets: TicketTable::default(),
            unlisted_hosts: UnlistedHosts::default(),
            consent: Arc::new(Consent::new(project, session_id, attendance)),
            pending_memory: Semaphore::new(MAX_PENDING_BYTES),
            is_interactive,
        })
    }

    pub fn note_low_trust(&self, observation: i64) {
        self.rules.note_low_trust(|| format!("observation {observation}"));
    }

    /// For what a low-trust integration gives on request, which is no observation.
    pub fn note_low_trust_text(&self, integration: &str) {
        self.rules.note_low_trust(|| format!("text from {integration}"));
    }

    /// Call it before the client receives a response of `connector`. An integration has its own `trust`.
    pub fn note_response(&self, connector: &Connector) {
        if connector.is_low_trust && !connector.private {
            self.rules.note_low_trust(|| format!("response from {}", connector.name));
        }
    }

    /// Whether the agent may reach `host`, on some port. The first denial of each name is audited.
    pub fn allows_host(&self, snapshot: &PolicySnapshot, host: &Host) -> bool {
        let is_allowed = snapshot.routes.knows(host) || self.expects_host(snapshot, host);
        if !is_allowed {
            self.unlisted_hosts.audit_denied_lookup(&self.log, snapshot.get_scrubber(), host);
        }
        is_allowed
    }

    /// Whether a CONNECT is terminated, so that each request in it gets a verdict. Any other is a tunnel.
    pub fn inspects_connection(&self, snapshot: &PolicySnapshot, host: &Host, port: u16) -> bool {
        (snapshot.routes.inspects(host, port) || self.expects_host(snapshot, host))
            && snapshot.routes.find_tunnel(host, port).is_none()
    }

    /// Those of the grants `ids` that were revoked or have expired.
    pub async fn list_ended_grants(&self, ids: Vec<String>) -> Result<HashSet<String>, Denial> {
        query_consent(&self.consent, move |consent| consent.list_ended_grants(&ids)).await
    }

    pub fn end_session(&self) {
        self.consent.end_session();
        self.log.close();
    }

    /// Whether requests for a host that no route names are expected all the same.
    fn expects_host(&self, snapshot: &PolicySnapshot, host: &Host) -> bool {
        google_token::list_token_urls(&snapshot.routes.connectors).any(|url| url.origin().host == *host)
            || self.tickets.has_link_to(host)
    }
}
