//! Resolves a slot's reference with the project's key, and parses the result as a credential.

use super::command::CheckedCommand;
use super::material::parse_material;
use super::{Project, Recipient, Slot};
use crate::config::is_secret_name;
pub use crate::credential::provider::MAX_SECRET_BYTES;
use crate::credential::provider::{
    DecryptionKey, Reference, Resolution, ResolveContext, decrypt_value, encrypt_value, is_variable_name,
};
use crate::credential::{Credential, Destination, Scheme};
use crate::error::{Error, Result};
use crate::process::Interaction;
use crate::secret::Secret;
use crate::text::acts_on_terminal;

pub type CredentialResolution = Resolution<Box<Credential>>;

/// Reads the source of `reference`. It never runs a command.
pub fn resolve_credential(project: &Project, slot: &Slot, reference: &Reference) -> CredentialResolution {
    run_provider(project, slot, reference, None)
}

/// Runs `command`, which is that of `reference`. A person must have consented to that reference.
pub fn run_credential_command(
    project: &Project,
    slot: &Slot,
    reference: &Reference,
    command: &CheckedCommand,
    interaction: Interaction,
) -> CredentialResolution {
    run_provider(project, slot, reference, Some(&|| command.read_output(interaction)))
}

fn run_provider(
    project: &Project,
    slot: &Slot,
    reference: &Reference,
    run_command: Option<&dyn Fn() -> Result<Secret, String>>,
) -> CredentialResolution {
    let provider = reference.get_provider();
    let context = ResolveContext { slot_name: &slot.name, load_key: &|| load_key(project), run_command };
    let add_label =
        |error: Error| Error { message: format!("{} can't be used: {error}", reference.get_label()), ..error };
    provider.resolve_secret(&context).parse_value(|text| match parse_credential(&text, slot) {
        Ok(credential) => Resolution::from_value(Box::new(credential)),
        Err(error) if text.expose().trim().is_empty() => {
            Resolution::Empty(add_label(error).help(provider.describe_empty_remedy()))
        }
        Err(error) => Resolution::Invalid(add_label(error)),
    })
}

/// The credential in `text`, wherever that came from. Space around it isn't part of it.
pub fn parse_credential(text: &Secret, slot: &Slot) -> Result<Credential> {
    let text = text.expose().trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Err(Error::usage("it is empty").help("give it the secret"));
    }
    if text.len() as u64 > MAX_SECRET_BYTES {
        return Err(Error::usage(format!("it is larger than {} KiB", MAX_SECRET_BYTES / 1024)));
    }
    if text.contains("AGE-SECRET-KEY-") {
        return Err(Error::usage("it holds an age key, which muse never sends anywhere"));
    }
    match find_extra_text(text, slot) {
        Some(what) => Err(Error::usage(format!("it holds {what}")).help("give the secret alone")),
        None => parse_material(&Secret::new(text), slot),
    }
}

/// What people paste along with a token. Sent as it is, the service would only answer 401.
fn find_extra_text(text: &str, slot: &Slot) -> Option<&'static str> {
    let scheme = slot.connector.as_ref().map(|connector| &connector.scheme);
    let name = text.strip_prefix("export ").unwrap_or(text).split_once('=').map(|(name, _)| name.trim_end());
    let is_assignment = name.is_some_and(|name| is_variable_name(name) && is_secret_name(name));
    let is_quoted = ['"', '\''].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote));
    match scheme {
        // A password may look like anything.
        None | Some(Scheme::Basic { .. }) => None,
        Some(Scheme::Bearer) if is_assignment => Some("a line of the form NAME=value"),
        Some(Scheme::Bearer) if text.starts_with("Bearer ") => Some("the word Bearer, which muse adds by itself"),
        _ if is_quoted => Some("quotes around the secret"),
        _ if text.contains(|c: char| !c.is_control() && acts_on_terminal(c)) => Some("an invisible character"),
        _ => None,
    }
}

/// An `enc:` reference that each of `recipients` can decrypt.
pub fn encrypt_reference(secret: Secret, destination: Destination, recipients: Vec<Recipient>) -> Result<Reference> {
    let groups: [Vec<_>; 2] = recipients.into_iter().partition(Recipient::is_post_quantum).into();
    let encrypt_text = |text: &Secret| {
        groups.iter().filter(|group| !group.is_empty()).map(|group| Recipient::seal(group, text)).collect()
    };
    encrypt_value(secret, destination, encrypt_text).map(Reference::Enc)
}

/// The secret inside the `enc:` value `value`, and the destination that it was encrypted for.
pub fn decrypt_reference(project: &Project, value: &str) -> Result<Option<(Secret, Destination)>> {
    decrypt_value(value, &|| load_key(project))
}

fn load_key(project: &Project) -> Result<Option<Box<dyn DecryptionKey>>> {
    Ok(project.home.key.load()?.map(|key| Box::new(key) as _))
}
