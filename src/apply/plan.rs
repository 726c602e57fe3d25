//! What an apply would change.

use serde::Serialize;

use super::{Action, Change, Options, Proposal, Restriction, Step, changes, credentials, restrictions, sources};
use crate::error::{Error, Result};
use crate::vault::{AppliedState, Project};

const MAX_SUMMARY_CHARS: usize = 2000;

#[derive(PartialEq, Serialize)]
pub struct Plan {
    /// Nothing was applied before.
    pub first: bool,
    pub changes: Vec<Change>,
    pub credentials: Vec<Step>,
    pub restrictions: Vec<Restriction>,
}

impl Plan {
    /// Leaves what was proposed in `applied`, which must not be stored unless [`Plan::check_blockers`] passes.
    pub fn compute_changes(
        applied: &mut AppliedState,
        first: bool,
        proposal: &Proposal,
        options: &Options,
    ) -> Result<Self> {
        for name in &options.rebind {
            proposal.find_slot(name)?;
        }
        let before = applied.clone();
        proposal.copy_config_into(applied);
        let credentials = credentials::reconcile_credentials(&before, applied, proposal, options);
        let mut changes = changes::diff_states(&before, applied)?;
        changes.extend(sources::track_sources(applied, proposal, options.prune));
        let merged = proposal.project.merge_layers(applied.clone(), proposal.user.as_deref())?;
        Ok(Self { first, changes, credentials, restrictions: restrictions::list_restrictions(&merged)? })
    }

    /// What an apply would do now.
    pub fn preview_changes(project: &Project, proposal: &Proposal, options: &Options) -> Result<Self> {
        let existing = project.load_optional_state()?;
        let first = existing.is_none();
        Self::compute_changes(&mut existing.unwrap_or_else(|| project.create_empty_state()), first, proposal, options)
    }

    pub fn is_empty(&self) -> bool {
        !self.first && self.changes.is_empty() && !self.credentials.iter().any(Step::changes_vault)
    }

    /// Whether a person must agree to it.
    pub fn widens_access(&self) -> bool {
        self.first || self.changes.iter().any(|change| change.widens) || self.credentials.iter().any(|step| step.widens)
    }

    /// For the audit log: the keys that changed, and what became of credentials.
    pub fn format_summary(&self) -> String {
        let mut parts: Vec<_> = self.changes.iter().map(|change| change.key.clone()).collect();
        parts.dedup();
        let steps = self.credentials.iter().filter(|step| step.changes_vault());
        let steps = steps.map(|step| format!("{} {}", step.name, step.action.as_str()));
        crate::text::clip(&steps.chain(parts).collect::<Vec<_>>().join(", "), MAX_SUMMARY_CHARS).into_owned()
    }

    /// Fails with every reason why this plan can't be carried out.
    pub fn check_blockers(&self) -> Result<()> {
        let blocked = self.credentials.iter().filter(|step| step.action == Action::Blocked);
        let reasons: Vec<_> = blocked.map(Step::format_explanation).collect();
        if reasons.is_empty() {
            return Ok(());
        }
        Err(Error::usage(format!("nothing was applied\n{}", reasons.join("\n"))))
    }
}
