//! Builds one session's components, and connects them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::authenticator::ClientAuthenticator;
use super::body::BodyBudget;
use super::certificates::CertificateAuthority;
use super::heap_trimmer::HeapTrimmer;
use super::in_flight::InFlightMonitor;
use super::oauth::{Shield, TokenCache};
use super::pipeline::Pipeline;
use super::snapshot::{Snapshot, SnapshotCache, Substitutions};
use crate::catalog::Catalog;
use crate::config::UnknownHosts;
use crate::connector::Connector;
use crate::error::Result;
use crate::pattern::Pattern;
use crate::secret::random_hex;
use crate::sentinel::Sentinel;
use crate::sentinel::consent::Attendance;
use crate::url::{Host, Origin};
use crate::vault::{AppliedState, Project, create_unknown_connector_error};

#[derive(Default)]
pub struct Options {
    /// From `exec --grant`: a connector's name, and what it may do without asking.
    pub grants: Vec<(String, Pattern)>,
    /// A person is at the terminal to answer, so an asked request isn't held for `[policy] wait`.
    pub prompts: bool,
    /// For `muse verify`, which shows every tool of an MCP server.
    pub lists_denied_tools: bool,
    /// Replaces `[egress] unknown`.
    pub unknown_hosts: Option<UnknownHosts>,
    pub attendance: Option<Attendance>,
}

/// One session's boundary.
pub struct Boundary {
    pub project: Project,
    pub sentinel: Arc<Sentinel>,
    id: String,
    pub(super) authenticator: ClientAuthenticator,
    pub(super) certificates: CertificateAuthority,
    pub(super) heap_trimmer: Arc<HeapTrimmer>,
    pub(super) pipeline: Pipeline,
}

impl Boundary {
    /// Starts no thread, so a sandbox can still be forked afterwards.
    pub fn new(project: Project, applied: AppliedState, options: Options) -> Result<Arc<Self>> {
        let substitutions = Substitutions { unknown_hosts: options.unknown_hosts, ..Substitutions::default() };
        Self::with_substitutions(project, applied, options, substitutions)
    }

    pub(super) fn with_substitutions(
        project: Project,
        applied: AppliedState,
        options: Options,
        substitutions: Substitutions,
    ) -> Result<Arc<Self>> {
        if let Some((name, _)) = options.grants.iter().find(|(name, _)| !applied.config.connectors.contains_key(name)) {
            return Err(create_unknown_connector_error(name, &applied));
        }
        for (name, pattern) in &options.grants {
            applied.resolve_connector(name)?.validate_grant(pattern, None)?;
        }
        let id = random_hex(6);
        let sentinel =
            Arc::new(Sentinel::new(&project, &applied, &id, options.grants, options.prompts, options.attendance)?);
        let snapshots = Arc::new(SnapshotCache::new(project.clone(), applied, substitutions, sentinel.log.clone())?);
        let pipeline = Pipeline {
            tokens: Arc::new(TokenCache::new(snapshots.clone(), sentinel.recorder.clone())),
            monitor: Arc::new(InFlightMonitor::new(snapshots.clone(), sentinel.clone())),
            renewer: Default::default(),
            lists_denied_tools: options.lists_denied_tools,
            denials: Arc::default(),
            objects: Arc::default(),
            body_budget: BodyBudget::new(&project.state_dir),
            sentinel: sentinel.clone(),
            snapshots,
        };
        let (authenticator, certificates, heap_trimmer) = Default::default();
        Ok(Arc::new(Self { project, sentinel, id, authenticator, certificates, heap_trimmer, pipeline }))
    }

    pub fn get_catalog(&self) -> &Catalog {
        &self.project.catalog
    }

    /// The session's name in the audit log.
    pub fn get_id(&self) -> &str {
        &self.id
    }

    /// Opens the proxy and the session endpoint to the agent.
    pub fn get_agent_token(&self) -> &str {
        self.authenticator.get_agent_token()
    }

    /// Opens them to muse's own clients, who may also have the surrogates of integrations.
    pub fn get_own_token(&self) -> &str {
        self.authenticator.get_own_token()
    }

    /// Opens the proxy to the processes of this process's sandbox, also without the token.
    pub fn admit_sandbox(&self, level: crate::sandbox::IsolationLevel) {
        self.authenticator.admit_sandbox(level);
    }

    /// The certificate that clients must trust.
    pub fn get_ca_pem(&self) -> String {
        self.certificates.get_pem()
    }

    /// The agent's connectors, each with its surrogate.
    pub fn list_surrogates(&self) -> Vec<(Connector, String)> {
        let snapshot = self.get_cached_snapshot();
        let connectors = snapshot.routes.connectors.iter().filter(|connector| !connector.private);
        connectors
            .map(|connector| (connector.clone(), self.pipeline.snapshots.derive_surrogate(&snapshot, connector)))
            .collect()
    }

    /// Whether the agent may reach this host, on some port.
    pub fn allows_host(&self, host: &Host) -> bool {
        self.load_snapshot().is_ok_and(|snapshot| self.sentinel.allows_host(&snapshot, host))
    }

    /// The origins of the agent's connectors.
    pub fn list_origins(&self) -> BTreeSet<Origin> {
        self.get_cached_snapshot().routes.agent_origins().cloned().collect()
    }

    /// The ports that need a transparent listener.
    pub fn list_ports(&self) -> BTreeSet<u16> {
        self.get_cached_snapshot().routes.ports()
    }

    /// The applied state as it is now. It costs one `stat` unless the vault has changed.
    pub fn load_snapshot(&self) -> Result<Arc<Snapshot>> {
        self.pipeline.snapshots.load_current()
    }

    /// The applied state as it was last read.
    pub fn get_cached_snapshot(&self) -> Arc<Snapshot> {
        self.pipeline.snapshots.get_cached()
    }

    /// `shield` is held from when a refresh token is sent until its successor is stored.
    pub fn shield_refreshes(&self, shield: Shield) {
        self.pipeline.tokens.set_shield(shield);
    }
}
