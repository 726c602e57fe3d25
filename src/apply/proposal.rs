//! `muse.toml` and all that it refers to, read once, so that what is applied is what was shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::notify;
use crate::config::{BEGIN_CERTIFICATE, Config, ConfigFile, only_certificates};
use crate::connector::{ComposedConfig, compose_config};
use crate::credential::provider::Resolution;
use crate::error::{Error, Result};
use crate::fs::read_text;
use crate::process::Interaction;
use crate::vault::source::{CredentialResolution, resolve_credential, run_credential_command};
use crate::vault::{AppliedState, CheckedCommand, CommandRejection, Project, Slot, check_command};

const MAX_CA_BYTES: u64 = 4 * 1024 * 1024;

#[derive(Clone)]
pub struct Proposal {
    pub config: Config,
    pub ca_pem: Option<String>,
    /// The resolution is `None` if the slot has no reference, or one that is deferred until after confirmation.
    pub(super) slots: Vec<(Slot, Option<Rc<CredentialResolution>>)>,
    /// By vault service, the command of each deferred reference.
    pub(super) commands: BTreeMap<String, CheckedCommand>,
    pub(super) project: Project,
    /// The applied user config, unless that is what is proposed.
    pub(super) user: Option<Rc<AppliedState>>,
    included_digests: BTreeMap<PathBuf, String>,
    file_digest: String,
    meaning_digest: String,
}

impl Proposal {
    /// Resolves every reference that has no side effects.
    pub fn read(project: &Project) -> Result<Self> {
        let mut proposal = Self::without_secrets(project)?;
        let slots = Slot::list_all(&project.catalog, &proposal.config)?;
        let has_commands = slots.iter().flat_map(|slot| &slot.reference).any(|reference| reference.has_side_effects());
        let writable = if has_commands { proposal.list_writable_directories()? } else { Vec::new() };
        for slot in slots {
            let resolution = slot.reference.as_ref().and_then(|reference| {
                let Some(words) = reference.list_command_words() else {
                    return Some(resolve_credential(project, &slot, reference));
                };
                let command = check_command(project, &words, None, &writable);
                let rejection = command.map(|command| proposal.commands.insert(slot.service.clone(), command)).err()?;
                let error = rejection.to_error(&reference.get_label());
                Some(match rejection {
                    CommandRejection::ProgramNotFound(_) => Resolution::Unavailable(error),
                    CommandRejection::Writable(_) => Resolution::Invalid(error),
                })
            });
            proposal.slots.push((slot, resolution.map(Rc::new)));
        }
        Ok(proposal)
    }

    /// The applied `[exec] writable` counts too, since the same edit may have removed a directory from it.
    fn list_writable_directories(&self) -> Result<Vec<PathBuf>> {
        let applied = self.project.load_optional_state()?;
        let configs = applied.iter().chain(self.user.as_deref()).map(|state| &state.config).chain([&self.config]);
        Ok(configs.flat_map(|config| &config.exec.writable).cloned().collect())
    }

    /// The account of the user config that `slot` names, if it is one that can.
    pub(super) fn find_account_name<'a>(&self, slot: &'a Slot) -> Option<&'a str> {
        let is_declared = slot.connector.as_ref().is_some_and(|connector| !connector.private);
        slot.reference.as_ref()?.get_account_name().filter(|_| is_declared && !self.project.is_user_config())
    }

    /// A copy in which the references that [`Proposal::read`] skipped are resolved, or `None` if it skipped none.
    pub(super) fn resolve_deferred_references(&self) -> Option<Self> {
        let mut completed = None;
        for (index, (slot, resolution)) in self.slots.iter().enumerate() {
            if let (Some(reference), None) = (&slot.reference, resolution) {
                let resolution = match self.commands.get(&slot.service) {
                    Some(command) => {
                        run_credential_command(&self.project, slot, reference, command, Interaction::Allowed)
                    }
                    None => resolve_credential(&self.project, slot, reference),
                };
                completed.get_or_insert_with(|| self.clone()).slots[index].1 = Some(Rc::new(resolution));
            }
        }
        completed
    }

    pub fn find_slot(&self, name: &str) -> Result<Slot> {
        Slot::find(&self.project.catalog, &self.config, name)
    }

    pub fn without_secrets(project: &Project) -> Result<Self> {
        let file = ConfigFile::read(&project.config_file)?;
        // Without the accounts first: whether the user's vault has to open depends on the config.
        let mut composed = compose_config(&project.catalog, &file, None)?;
        let user = project.load_user_state(composed.names_accounts)?;
        if composed.names_accounts {
            let accounts = user.as_ref().map(|user| user.config.connectors.clone()).unwrap_or_default();
            composed = compose_config(&project.catalog, &file, Some(&accounts))?;
        }
        let ComposedConfig { mut config, included_digests, .. } = composed;
        config.resolve_paths(&project.root);
        notify::pin_program(&mut config, project)?;
        Ok(Self {
            ca_pem: config.network.ca_file.as_deref().map(read_certificates).transpose()?,
            slots: Vec::new(),
            commands: BTreeMap::new(),
            user: user.map(Rc::new),
            included_digests,
            config,
            project: project.clone(),
            file_digest: file.digest(),
            meaning_digest: file.meaning().unwrap_or_default(),
        })
    }

    /// All but the credentials.
    pub(super) fn copy_config_into(&self, applied: &mut AppliedState) {
        applied.config.clone_from(&self.config);
        applied.ca_pem.clone_from(&self.ca_pem);
        applied.included_digests.clone_from(&self.included_digests);
        applied.root.clone_from(&self.project.root);
        applied.file_digest.clone_from(&self.file_digest);
        applied.meaning_digest.clone_from(&self.meaning_digest);
    }
}

fn read_certificates(path: &Path) -> Result<String> {
    let unusable = |why: String| {
        Error::usage(format!("can't use the `ca_file` {}: {why}", path.display()))
            .help("it takes PEM certificates; `openssl x509 -inform der -in FILE` converts a binary one")
    };
    let text = read_text(path, MAX_CA_BYTES).map_err(|cause| unusable(cause.to_string()))?;
    let blocks = only_certificates(text.as_bytes());
    let pem: String = String::from_utf8_lossy(&blocks).lines().flat_map(|line| [line.trim(), "\n"]).collect();
    if pem.matches(BEGIN_CERTIFICATE).count() != text.matches(BEGIN_CERTIFICATE).count() {
        return Err(unusable("a certificate in it is damaged: it has no end".into()));
    }
    let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    match parsed.map(|certificates| rustls::RootCertStore::empty().add_parsable_certificates(certificates)) {
        Ok((1.., _)) => Ok(pem),
        Ok(_) => Err(unusable("it holds no certificate".into())),
        Err(_) => Err(unusable("a certificate in it is damaged".into())),
    }
}
