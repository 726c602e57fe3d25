//! Writes a confirmed plan to the state.

use super::{Options, Plan, Proposal};
use crate::error::{Error, Result};
use crate::sentinel::consent;
use crate::vault::{AppliedState, Project};
use crate::{audit, store};

/// Stores `proposal`, unless that would widen access in another way than the plan `confirmed` showed.
///
/// Afterwards the credential steps of `confirmed` say what became of each command's output.
pub fn commit_plan(
    project: &Project,
    proposal: &Proposal,
    options: &Options,
    confirmed: &mut Plan,
) -> Result<AppliedState> {
    // Before the vault is locked, since a provider with side effects may wait for a person.
    let completed = proposal.resolve_deferred_references();
    project.create_or_update(|applied, first| {
        let mut updated = applied.clone();
        let plan = Plan::compute_changes(&mut updated, first, proposal, options)?;
        plan.check_blockers()?;
        if plan != *confirmed && plan.widens_access() {
            return Err(Error::failed("the applied state changed while this plan was waiting; nothing was applied")
                .help("run `muse apply` again"));
        }
        match &completed {
            Some(completed) => {
                let outcome = Plan::compute_changes(applied, first, completed, options)?;
                outcome.check_blockers()?;
                confirmed.credentials = outcome.credentials;
            }
            None => *applied = updated,
        }
        // A database that can't be used stops the apply before the vault changes.
        store::open_database(&project.state_dir)?;
        Ok(applied.clone())
    })
}

/// Updates the audit log, grants and approvals after [`commit_plan`]. After a crash, the next apply completes it.
pub fn propagate_changes(project: &Project, applied: &AppliedState, plan: &Plan) -> Result<()> {
    if !plan.is_empty() {
        audit::record_command_event(project, applied, "apply", "", &plan.format_summary())?;
    }
    consent::reconcile_consent(project, applied)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::apply::Action;
    use crate::vault::{Home, Key, KeySource};

    #[test]
    fn a_deferred_reference_needs_confirmation_and_is_resolved_by_the_commit() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        fs::write(root.join("muse.toml"), "[connectors.github]\ncredential = 'file:token'").unwrap();
        let home = Home { states: None, keys: None, key: KeySource::Variable(Key::generate().current_text()) };
        let project = Project::new(root.join("muse.toml"), Some(root.join("state")), home).unwrap();
        let (mut proposal, options) = (Proposal::read(&project).unwrap(), Options::default());
        proposal.slots[0].1 = None;

        let mut plan = Plan::preview_changes(&project, &proposal, &options).unwrap();
        assert_eq!((plan.credentials[0].action, plan.credentials[0].widens), (Action::Stored, true));
        let error = commit_plan(&project, &proposal, &options, &mut plan).err().unwrap();
        assert!(error.message.contains("github: can't read"), "{error}");

        fs::write(root.join("token"), "resolved-later").unwrap();
        let applied = commit_plan(&project, &proposal, &options, &mut plan).unwrap();
        assert_eq!(applied.credentials["github"].token.as_ref().unwrap().expose(), "resolved-later");
    }
}
