//! Makes `enc:` values.

use crate::apply::Proposal;
use crate::connector::{build_credential_destination, exclude_catalog_additions};
use crate::credential::Credential;
use crate::credential::Destination;
use crate::credential::provider::Reference;
use crate::error::{Error, Result};
use crate::secret::Secret;
use crate::vault::{Project, Recipient, Slot, source};

/// Encrypts `secret`, or else the one that muse has for `slot`. Returns the value, and the destination that it is bound to.
pub fn encrypt_secret(
    project: &Project,
    proposal: &Proposal,
    slot: &Slot,
    secret: Option<Secret>,
    recipients: Vec<Recipient>,
) -> Result<(Reference, Destination)> {
    let (text, bound) = match secret {
        Some(text) => (text, None),
        None => find_stored_secret(project, slot).map(|(text, bound)| (text, Some(bound)))?,
    };
    let credential = parse_secret(&text, slot)?;
    let destination = build_credential_destination(
        slot.connector.as_ref(),
        &credential,
        &proposal.config.network,
        proposal.ca_pem.as_deref(),
    );
    let destination =
        bound.iter().fold(destination, |all, bound| exclude_catalog_additions(&project.catalog, all, bound));
    if let Some(bound) = bound.filter(|bound| !bound.covers_destination(&destination)) {
        let name = &slot.name;
        let gains = bound.list_additions(&destination).join(", ");
        return Err(Error::usage(format!(
            "the secret of {name} is bound to {bound}, but muse.toml sends it to {gains}"
        ))
        .help("if you meant this, leave out `--stored` and give the secret again"));
    }
    Ok((source::encrypt_reference(text, destination.clone(), recipients)?, destination))
}

/// The credential in a secret that the user typed.
pub fn parse_secret(text: &Secret, slot: &Slot) -> Result<Credential> {
    source::parse_credential(text, slot)
        .map_err(|error| Error { message: format!("can't use this secret: {error}"), ..error })
}

fn find_stored_secret(project: &Project, slot: &Slot) -> Result<(Secret, Destination)> {
    let in_vault = project.load_optional_state()?.and_then(|mut applied| {
        let credential =
            applied.credentials.remove(&slot.service).filter(|it| it.oauth.is_none() && it.aws.is_none())?;
        Some((credential.token?, applied.bindings.remove(&slot.service)?.destination))
    });
    let found = match (in_vault, &slot.reference) {
        (None, Some(Reference::Enc(value))) => source::decrypt_reference(project, value)?,
        (in_vault, _) => in_vault,
    };
    found.ok_or_else(|| {
        Error::usage(format!("muse has no key or token of {} to encrypt", slot.name))
            .help("leave out `--stored`, and give the secret on standard input")
    })
}
