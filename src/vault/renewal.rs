//! `credential_ttl`: runs a credential's command again when its value is too old.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::contents::{AppliedState, Binding, CommandRun};
use super::project::Project;
use super::protection::check_command;
use super::slot::Slot;
use super::source::run_credential_command;
use crate::credential::Credential;
use crate::credential::provider::Resolution;
use crate::error::{Error, Result};
use crate::process::Interaction;
use crate::secret::{Scrubber, sha256_hex};

/// After a failure the stored value is used for this long, so that each request doesn't wait for another.
const RETRY_INTERVAL: Duration = Duration::from_secs(60);

/// Whether the command of the vault service `service` must run before its credential is sent.
pub fn is_renewal_due(applied: &AppliedState, service: &str) -> bool {
    let Some(ttl) = applied.layers.credential_ttls.get(service) else { return false };
    let now = Timestamp::now();
    let expires_at = applied.credentials.get(service).and_then(|credential| credential.aws.as_ref()?.expires_at);
    // A temporary AWS key may end before the configured time.
    let ttl = if expires_at.is_some_and(|time| time <= now) { RETRY_INTERVAL.min(*ttl) } else { *ttl };
    applied.bindings.get(service).is_some_and(|binding| is_expired(binding, ttl, now))
}

/// Why the command of `service` failed, if its last run did.
pub fn get_renewal_error<'a>(applied: &'a AppliedState, service: &str) -> Option<&'a str> {
    applied.bindings.get(service)?.last_run.as_ref()?.error.as_deref()
}

fn get_run_time(binding: &Binding) -> Timestamp {
    binding.last_run.as_ref().map_or(binding.stored_at, |run| run.finished_at)
}

fn is_expired(binding: &Binding, ttl: Duration, now: Timestamp) -> bool {
    let has_failed = binding.last_run.as_ref().is_some_and(|run| run.error.is_some());
    let (age, ttl) =
        (now.duration_since(get_run_time(binding)), if has_failed { ttl.min(RETRY_INTERVAL) } else { ttl });
    // After the clock was set back, the age is unknown.
    age < SignedDuration::from_mins(-1) || Duration::try_from(age).is_ok_and(|age| age >= ttl)
}

/// Runs the command of `service`, unless some process has run it since `seen` was loaded. Blocks.
///
/// Returns why the command failed, in which case the stored value stays.
pub fn renew_credential(project: &Project, seen: &AppliedState, service: &str) -> Result<Option<String>> {
    let (owner, stored_service) = project.find_credential_owner(seen, service);
    // Not the vault's lock, or a slow command would block every apply and refresh.
    let lock_name = format!("command-{}.lock", &sha256_hex(stored_service.as_bytes())[..16]);
    let _lock = crate::fs::lock(&owner.state_dir.join(lock_name))?;
    let stored = owner.load_own_state()?;
    let get_time = |state: &AppliedState, service: &str| state.bindings.get(service).map(get_run_time);
    let run_time = get_time(seen, service);
    let slot = stored.list_slots()?.into_iter().find(|slot| slot.service == stored_service);
    let Some(slot) = slot.filter(|_| get_time(&stored, stored_service) == run_time) else { return Ok(None) };
    let Some((reference, words)) = slot.reference.as_ref().and_then(|it| Some((it, it.list_command_words()?))) else {
        return Ok(None);
    };
    let last_run = stored.bindings.get(stored_service).and_then(|binding| binding.last_run.as_ref());
    let pinned_program = last_run.and_then(|run| run.program.clone());
    let writable = [&seen.config.exec.writable[..], &stored.config.exec.writable, &project.list_work_trees()].concat();
    let command = check_command(&owner, &words, pinned_program.as_deref(), &writable);
    let outcome = match &command {
        Ok(command) => match run_credential_command(&owner, &slot, reference, command, Interaction::Forbidden) {
            Resolution::Found { value, .. } => Ok(*value),
            Resolution::Unavailable(error)
            | Resolution::Empty(error)
            | Resolution::Failed(error)
            | Resolution::Invalid(error) => Err(error),
        },
        Err(rejection) => Err(rejection.to_error(&reference.get_label())),
    };
    owner.update(|current| {
        // An apply or an enrolment that came in between is newer.
        let is_same_source = current.find_slot(&slot.name).is_ok_and(|now| now.reference == slot.reference);
        if !is_same_source || get_time(current, stored_service) != run_time {
            return Ok(None);
        }
        let error = outcome.and_then(|credential| store_output(current, &slot, credential)).err();
        let error = error.map(|error| Scrubber::new(seen.list_secrets()).scrub_text(error.message));
        let program = command.ok().map(|command| command.program).or(pinned_program);
        if let Some(binding) = current.bindings.get_mut(stored_service) {
            binding.last_run = Some(CommandRun { program, finished_at: Timestamp::now(), error: error.clone() });
        }
        Ok(error)
    })
}

/// The binding's destination and `stored_at` stay, so requests in flight go on.
fn store_output(state: &mut AppliedState, slot: &Slot, credential: Credential) -> Result<()> {
    let destination = state.build_credential_destination(slot.connector.as_ref(), &credential);
    let Some(binding) = state.bindings.get_mut(&slot.service) else { return Ok(()) };
    let digest = Some(credential.compute_digest());
    // A refresh may have replaced what the command gives, and the command's copy is then invalid.
    if binding.source_digest == digest {
        return Ok(());
    }
    let additions = binding.destination.list_additions(&destination.intersect_routes(&binding.destination));
    if !additions.is_empty() {
        let (name, additions) = (&slot.name, additions.join(", "));
        return Err(Error::usage(format!(
            "its new value would reach {additions}, which takes `muse apply --rebind {name}`"
        )));
    }
    (binding.source, binding.source_digest) = (slot.reference.clone(), digest);
    state.credentials.insert(slot.service.clone(), credential);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_expires_after_its_ttl_a_failure_sooner_and_either_when_the_clock_is_set_back() {
        let (finished_at, ttl) = (Timestamp::now(), Duration::from_secs(900));
        let check_age = |age_seconds: i64, error: Option<&str>| {
            let last_run = Some(CommandRun { program: None, finished_at, error: error.map(Into::into) });
            let (destination, stored_at) = (Default::default(), Timestamp::UNIX_EPOCH);
            let binding = Binding { destination, source: None, source_digest: None, stored_at, last_run };
            is_expired(&binding, ttl, finished_at + SignedDuration::from_secs(age_seconds))
        };
        assert_eq!([899, 900, -5, -3600].map(|age| check_age(age, None)), [false, true, false, true]);
        assert_eq!([59, 60].map(|age| check_age(age, Some("locked"))), [false, true]);
    }
}
