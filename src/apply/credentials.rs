//! What an apply does to each credential.

use jiff::Timestamp;

use super::accounts::plan_account_use;
use super::known::{KnownDestinations, SecretIndex};
use super::{Action, Options, Proposal, Step};
use crate::connector::exclude_catalog_additions;
use crate::credential::Destination;
use crate::credential::provider::{Reference, Resolution};
use crate::error::Error;
use crate::vault::source::CredentialResolution;
use crate::vault::{AppliedState, Binding, CommandRun, Slot, add_user_secrets, format_enrol_commands};

/// Brings the credentials of `after`, whose config is already the proposed one, in line with it.
pub fn reconcile_credentials(
    before: &AppliedState,
    after: &mut AppliedState,
    proposal: &Proposal,
    options: &Options,
) -> Vec<Step> {
    // A secret of the user's is known too, whatever source a project reads it from.
    let (user, mut known) = (proposal.user.as_deref(), before.clone());
    user.inspect(|user| add_user_secrets(&mut known, user, |_| true));
    let (mut steps, index) = (Vec::new(), SecretIndex::new(&known));
    for (slot, resolution) in &proposal.slots {
        if let Some(account_name) = proposal.find_account_name(slot) {
            steps.push(plan_account_use(before, after, user, slot, account_name));
            continue;
        }
        let may_rebind = options.rebind.iter().any(|name| slot.has_name(name));
        let mut step = reconcile_slot(&index, after, slot, resolution.as_deref(), may_rebind);
        if step.action == Action::NotEnrolled && slot.connector.as_ref().is_some_and(|it| it.policy.agent_login) {
            step.append_reason("the agent logs in by itself, inside the sandbox, and holds that one token".into());
        }
        if step.action == Action::Rotated && is_source_writable(before, proposal, slot) {
            step.widens = true;
            step.append_reason("the agent can write there, so agree only if you saved the new value yourself".into());
        }
        if let Some(command) = proposal.commands.get(&slot.service) {
            step.reason.get_or_insert_with(|| format!("runs {} outside the sandbox", command.program.display()));
            let has_ttl = after.config.connectors.get(&slot.name).is_some_and(|table| table.credential_ttl.is_some());
            let has_run = matches!(resolution.as_deref(), Some(Resolution::Found { .. }));
            if let Some(binding) = after.bindings.get_mut(&slot.service).filter(|_| has_ttl && has_run) {
                let program = Some(command.program.clone());
                binding.last_run = Some(CommandRun { program, finished_at: Timestamp::now(), error: None });
            }
        }
        steps.push(step);
    }
    for (service, binding) in &before.bindings {
        if proposal.slots.iter().any(|(slot, _)| slot.service == *service) {
            continue;
        }
        let step = Step {
            name: service.clone(),
            service: service.clone(),
            action: Action::Pruned,
            source: binding.source.as_ref().map(Reference::get_label),
            destination: Destination::default().to_string(),
            widens: false,
            reason: None,
            next: None,
        };
        if options.prune {
            after.remove(service);
            steps.push(step);
        } else {
            let left = Error::usage("it has left the file").help("`muse apply --prune` deletes its credential");
            steps.push(step.with_error(Action::Unused, &left));
        }
    }
    steps
}

/// The sandbox can hide a source only while it exists. The agent could create it with an attacker's credential.
fn is_source_writable(before: &AppliedState, proposal: &Proposal, slot: &Slot) -> bool {
    let Some(Reference::File(path)) = &slot.reference else { return false };
    // The same edit may have taken the directory out of `writable`.
    [&before.config, &proposal.config].into_iter().any(|config| proposal.project.agent_may_write(config, path))
}

fn reconcile_slot(
    index: &SecretIndex,
    after: &mut AppliedState,
    slot: &Slot,
    resolution: Option<&CredentialResolution>,
    may_rebind: bool,
) -> Step {
    let before = index.applied;
    let stored = before.credentials.get(&slot.service).zip(before.bindings.get(&slot.service));
    let mut step = Step::new(after, slot);
    // A secret file that git ignores is missing from a second worktree, where the same words still name it.
    let is_same_source = |binding: &Binding| match (&binding.source, &slot.reference) {
        (Some(Reference::File(old)), Some(Reference::File(new))) if old != new => {
            old.strip_prefix(&before.root).is_ok_and(|inside| after.root.join(inside) == *new)
        }
        (old, new) => old == new,
    };
    // Extraction removes an assignment, and a template or a shell profile may still set the variable to nothing.
    let is_extracted =
        slot.reference.as_ref().and_then(Reference::get_variable).is_some() && before.is_extracted(&slot.service);
    let storing_action = if stored.is_some() { Action::Rotated } else { Action::Stored };
    let (credential, mut binding) = match (resolution, stored) {
        (Some(Resolution::Found { value: credential, .. }), _) => {
            let digest = Some(credential.compute_digest());
            let (credential, stored_at) = match stored {
                // A refresh may have replaced what the source gave, and the source's copy is then invalid.
                Some((kept, binding)) if binding.source_digest == digest => (kept, binding.stored_at),
                _ => {
                    step.action = storing_action;
                    (credential.as_ref(), Timestamp::now())
                }
            };
            let (source, destination) = (slot.reference.clone(), Destination::default());
            (credential, Binding { destination, source, source_digest: digest, stored_at, last_run: None })
        }
        // The reference is deferred, so the plan can show only that its source is new.
        (None, _) if slot.reference.is_some() && !stored.is_some_and(|(_, binding)| is_same_source(binding)) => {
            return Step { action: storing_action, widens: true, ..step };
        }
        (None, Some((credential, binding))) => (credential, binding.clone()),
        (None, None) if slot.works_without_credential() => return Step { action: Action::NotNeeded, ..step },
        (None, None) => {
            let next = format!("run {}", format_enrol_commands(&slot.name, slot.connector.as_ref()));
            return step.with_error(Action::NotEnrolled, &Error::usage("it has no credential yet").help(next));
        }
        (Some(Resolution::Unavailable(why)), Some((credential, binding))) if is_same_source(binding) => {
            step.reason = Some(format!("{why}, so the stored value stays"));
            (credential, Binding { source: slot.reference.clone(), ..binding.clone() })
        }
        (
            Some(Resolution::Unavailable(why) | Resolution::Empty(why) | Resolution::Failed(why)),
            Some((credential, binding)),
        ) if slot.optional || (is_extracted && is_same_source(binding)) => {
            step.reason = Some(format!("{why}, so the stored value stays"));
            (credential, binding.clone())
        }
        (Some(Resolution::Unavailable(why) | Resolution::Empty(why) | Resolution::Failed(why)), None)
            if slot.optional =>
        {
            return step.with_error(Action::NotEnrolled, why);
        }
        (
            Some(
                Resolution::Unavailable(why)
                | Resolution::Empty(why)
                | Resolution::Failed(why)
                | Resolution::Invalid(why),
            ),
            _,
        ) => {
            return step.with_error(Action::Blocked, why);
        }
    };

    let requested = after.build_credential_destination(slot.connector.as_ref(), credential);
    let bound_destination = match resolution {
        Some(Resolution::Found { bound_destination, .. }) => bound_destination.as_deref(),
        _ => None,
    };
    let known = KnownDestinations::find(index, slot, credential, &binding, bound_destination);
    binding.destination =
        if may_rebind { requested.clone() } else { known.withhold_new_routes(&after.catalog, requested.clone()) };
    step.destination = binding.destination.to_string();
    let lacks_routes = |bound: &&Destination| {
        !bound.list_new_routes(&exclude_catalog_additions(&after.catalog, requested.clone(), bound)).is_empty()
    };
    if let Some(bound) = bound_destination.filter(lacks_routes) {
        let why = format!("its `enc:` value was encrypted for {bound}, not for {requested}");
        let next = format!("if you meant this, make a new value with `muse secret encrypt {}`", slot.name);
        return step.with_error(Action::Blocked, &Error::usage(why).help(next));
    }
    if let Some(why) = known.describe_redirection(&binding.destination) {
        if !may_rebind {
            let next = format!("if you meant this, run `muse apply --rebind {}`", slot.name);
            return step.with_error(Action::Blocked, &Error::usage(why).help(next));
        }
        let action = if step.action == Action::Kept { Action::Rebound } else { step.action };
        step = Step { action, widens: true, reason: Some(why), ..step };
    }
    let withheld_routes = binding.destination.list_new_routes(&requested);
    if !withheld_routes.is_empty() {
        let reason = format!("this muse also knows {}, where the credential doesn't go", withheld_routes.join(", "));
        step.append_reason(reason);
        step.next = Some(format!("to send it there too, run `muse apply --rebind {}`", slot.name));
    }
    step.widens |= step.action == Action::Stored;
    after.credentials.insert(slot.service.clone(), credential.clone());
    after.bindings.insert(slot.service.clone(), binding);
    step
}
