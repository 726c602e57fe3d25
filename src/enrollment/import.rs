//! Moves a credential from a plaintext file into the vault.

use std::path::{Path, PathBuf};

use super::enroll::find_slots;
use super::plaintext::Plaintext;
use crate::credential::Credential;
use crate::credential::provider::Reference;
use crate::error::{Error, Result};
use crate::vault::{AppliedState, Project, Slot, source};

pub struct Import {
    pub path: PathBuf,
    /// Not yet stored.
    pub credentials: Vec<(Slot, Credential)>,
    file: Plaintext,
    /// The file's other settings, if it has any.
    remainder: Option<String>,
}

impl Import {
    /// Reads `file`, and changes nothing.
    pub fn prepare(project: &Project, applied: &AppliedState, names: &[String], file: &Path) -> Result<Self> {
        let slots = find_slots(applied, names)?;
        let path = project.resolve_trusted_symlinks(&applied.config, file)?;
        if !path.exists() {
            // Not quoted, since it may be the secret itself.
            return Err(Error::usage("there is no such file")
                .help("give the file's path last; an earlier import may have deleted it, so see `muse secret list`"));
        }
        let add_context =
            |error: Error| Error { message: format!("can't import {}: {error}", path.display()), ..error };
        let reference = Some(Reference::File(path.clone()));
        if let Some(user) = applied.list_slots()?.iter().find(|slot| slot.reference == reference) {
            return Err(add_context(Error::usage(format!(
                "it is the `credential` of {}, and `muse apply` reads it",
                user.name
            )))
            .help("remove that line from muse.toml and run `muse apply`, then import the file"));
        }
        let file = Plaintext::read(&path).map_err(add_context)?;
        let with_credential =
            |slot: Slot| source::parse_credential(&file.text, &slot).map(|credential| (slot, credential));
        let credentials = slots.into_iter().map(with_credential).collect::<Result<Vec<_>>>().map_err(add_context)?;
        if let Some((slot, _)) =
            credentials.iter().find(|(_, credential)| credential.oauth.is_none() && file.has_refresh_token())
        {
            return Err(add_context(Error::usage(format!(
                "{} can't use its refresh token, which would be lost",
                slot.name
            )))
            .help("use kind `http` with an `oauth` table; or pipe the file to `muse secret set`, which leaves it be"));
        }
        let remainder = file.remainder(&credentials[0].1).map_err(add_context)?;
        Ok(Self { path, credentials, file, remainder })
    }

    pub fn keeps_file(&self) -> bool {
        self.remainder.is_some()
    }

    /// Call it once the credentials are stored. Returns the number of other hard links to the file.
    pub fn remove_plaintext(&self) -> Result<u64> {
        self.file.replace_with(self.remainder.as_deref()).map_err(|cause| {
            Error::failed(format!("the credential is stored, but {} was left as it is: {cause}", self.path.display()))
                .help("take the secret out of it yourself")
        })
    }
}
