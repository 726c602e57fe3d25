//! What one session adds to the applied rules: `exec --grant`, and the effect of low-trust input.

use std::sync::OnceLock;

use super::rules::{Evaluation, evaluate_rules};
use super::snapshot::PolicySnapshot;
use crate::config::AfterLowTrust;
use crate::connector::Connector;
use crate::pattern::Pattern;
use crate::protocol::Operation;

pub struct SessionRules {
    /// By connector name.
    grants: Vec<(String, Pattern)>,
    /// Names the first low-trust text that the session received.
    low_trust: OnceLock<String>,
}

impl SessionRules {
    pub(super) fn new(grants: Vec<(String, Pattern)>) -> Self {
        Self { grants, low_trust: OnceLock::new() }
    }

    pub(super) fn note_low_trust(&self, format_source: impl FnOnce() -> String) {
        self.low_trust.get_or_init(format_source);
    }

    /// Applies the connector's rules as they stand for this session, before any grant or approval.
    pub(super) fn evaluate_operations(
        &self,
        snapshot: &PolicySnapshot,
        connector: &Connector,
        operations: Vec<Operation>,
    ) -> Evaluation {
        let low_trust =
            self.low_trust.get().filter(|_| snapshot.applied.config.policy.after_low_trust == AfterLowTrust::Ask);
        evaluate_rules(connector, operations, low_trust.map(String::as_str))
    }

    /// Drops the operations that `exec --grant` covers, and gives the reason if that leaves none.
    pub(super) fn apply_session_grants(&self, connector: &Connector, asked: &mut Vec<Operation>) -> Option<String> {
        let mut used = None;
        asked.retain(|operation| {
            if operation.changed_definition.is_some() {
                return true;
            }
            let subject = operation.subject();
            let covers =
                |(name, pattern): &&(String, Pattern)| *name == connector.name && pattern.matches_all_forms(&subject);
            self.grants.iter().find(covers).inspect(|(_, pattern)| used = Some(pattern)).is_none()
        });
        used.filter(|_| asked.is_empty()).map(|pattern| format!("granted for this session: `{pattern}`"))
    }
}
