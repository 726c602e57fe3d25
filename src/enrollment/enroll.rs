//! Stores a credential, verifies it, and only then lets it replace the previous one.

use super::check::{Verification, Verifier};
use crate::audit;
use crate::boundary::oauth::Trial;
use crate::credential::Credential;
use crate::error::{Error, Result};
use crate::vault::{AppliedState, Project, Slot};

/// A credential that is now in the vault.
pub struct Enrolled {
    pub slot: Slot,
    /// `stored` or `rotated`.
    pub action: &'static str,
    pub destination: String,
    pub verification: Verification,
}

/// The slots called `names`, each once.
pub fn find_slots(applied: &AppliedState, names: &[String]) -> Result<Vec<Slot>> {
    let mut slots: Vec<Slot> = Vec::new();
    for name in names {
        let slot = applied.find_slot(name)?;
        slot.check_ownership()?;
        if slots.iter().all(|known| known.service != slot.service) {
            slots.push(slot);
        }
    }
    Ok(slots)
}

/// Returns one result for each credential: those that pass are stored even if others fail.
///
/// `seen` is the state in which the user gave them.
pub fn enroll_credentials(
    project: &Project,
    seen: &AppliedState,
    credentials: &[(Slot, Credential)],
    should_verify: bool,
) -> Result<Vec<Result<Enrolled>>> {
    let trials = project.update(|current| {
        let begin_trial = |(slot, credential): &(Slot, Credential)| {
            let destination =
                current.build_credential_destination(current.find_slot(&slot.name)?.connector.as_ref(), credential);
            if destination != seen.build_credential_destination(slot.connector.as_ref(), credential) {
                let message = format!("an apply moved {} meanwhile; nothing was stored", slot.name);
                return Err(Error::failed(message).help("try again"));
            }
            Ok(Trial::begin(current, slot, credential))
        };
        credentials.iter().map(begin_trial).collect::<Result<Vec<_>>>()
    })?;
    let verifications = match should_verify {
        true => verify_trials(project, &trials),
        false => trials.iter().map(|_| Ok(Verification::Skipped("`--no-verify` was given"))).collect(),
    };
    let (results, applied) = project.update(|current| {
        let results =
            trials.iter().zip(verifications).map(|(trial, verification)| finish_trial(current, trial, verification));
        Ok((results.collect::<Vec<_>>(), current.clone()))
    })?;
    for Enrolled { slot, action, .. } in results.iter().flatten() {
        audit::record_command_event(project, &applied, "enrol", &slot.name, action)?;
    }
    Ok(results)
}

fn verify_trials(project: &Project, trials: &[Trial]) -> Vec<Result<Verification>> {
    let options = Verifier::build_boundary_options(trials.iter().map(|trial| &trial.slot));
    let verifier = Trial::create_boundary(trials, project, options).and_then(Verifier::start);
    let get_verifier = || verifier.as_ref().map_err(|error| Error::failed(error.to_string()));
    trials.iter().map(|trial| get_verifier()?.verify_credential(&trial.slot)).collect()
}

fn finish_trial(applied: &mut AppliedState, trial: &Trial, verification: Result<Verification>) -> Result<Enrolled> {
    let Slot { name, service, .. } = &trial.slot;
    let error = match verification.and_then(|verification| Ok((trial.accept(applied)?, verification))) {
        Ok((has_replaced, verification)) => {
            let action = if has_replaced { "rotated" } else { "stored" };
            let destination = applied.bindings[service].destination.to_string();
            return Ok(Enrolled { slot: trial.slot.clone(), action, destination, verification });
        }
        Err(error) => error,
    };
    let consequence =
        if applied.credentials.contains_key(service) { "the previous one stays" } else { "it is not enrolled" };
    let advice = error.help.as_deref().unwrap_or("try again with one that works");
    let mut help = format!("{advice}\nto store it unchecked, pass `--no-verify`");
    if trial.reject(applied) {
        help += &format!(
            "\nthe check spent its refresh token; muse keeps the next one as {}, and uses that if you give it again",
            trial.service
        );
    }
    Err(Error::failed(format!("the new credential of {name} failed its check, so {consequence}: {error}")).help(help))
}

/// Deletes the credential of `name`, and returns the slot that it was for, if that is still applied.
pub fn remove_credential(project: &Project, name: &str) -> Result<Option<Slot>> {
    let (slot, applied) = project.update(|applied| {
        let slot = applied.find_slot(name).ok();
        if !applied.remove(slot.as_ref().map_or(name, |slot| &slot.service)) {
            slot.iter().try_for_each(Slot::check_ownership)?;
            return Err(Error::usage(format!("no credential is stored for {name}")).help("see `muse secret list`"));
        }
        Ok((slot, applied.clone()))
    })?;
    audit::record_command_event(project, &applied, "remove", name, "the credential was deleted")?;
    Ok(slot)
}
