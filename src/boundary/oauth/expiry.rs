//! Slack reports an expired token with status 200, so a 401 never prompts its refresh.

use std::sync::Arc;

use super::cache::TokenCache;
use crate::boundary::snapshot::Snapshot;
use crate::connector::Connector;

/// More than such a response has.
const MAX_PREFIX_BYTES: usize = 1024;

/// Looks at the start of a response as it streams to the caller.
pub struct ExpiryWatcher {
    tokens: Arc<TokenCache>,
    snapshot: Arc<Snapshot>,
    connector: String,
    start: Vec<u8>,
}

impl ExpiryWatcher {
    /// For a request that carried the credential of `connector`, if that can expire in this way.
    pub fn new(tokens: &Arc<TokenCache>, snapshot: &Arc<Snapshot>, connector: &Connector) -> Option<Self> {
        connector.kind.success_field.as_ref()?;
        snapshot.get_credential(connector)?.oauth.as_ref()?;
        let (tokens, snapshot) = (tokens.clone(), snapshot.clone());
        Some(Self { tokens, snapshot, connector: connector.name.clone(), start: Vec::new() })
    }

    pub fn observe_chunk(&mut self, chunk: &[u8]) {
        self.start.extend(chunk.iter().take(MAX_PREFIX_BYTES - self.start.len()));
    }

    pub fn finish(self) {
        let has_expired = |own: &&Connector| own.kind.find_failure(&self.start).as_deref() == Some("token_expired");
        if let Some(connector) = self.snapshot.routes.find_connector(&self.connector).filter(has_expired) {
            self.tokens.report_rejection(&self.snapshot, connector);
        }
    }
}
