//! A project's state as one file: a line of JSON, then the SQLite database, all inside age.

use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use age::DecryptError;
use serde::{Deserialize, Serialize};

use super::{Change, changes};
use crate::audit;
use crate::error::{Cause, Error, Result};
use crate::fs::{PinnedFile, build_write_error};
use crate::secret::{Secret, in_vault};
use crate::store::snapshot::Snapshot;
use crate::vault::{self, AppliedState, Project, Recipient};

const FORMAT: u32 = 1;
const MAX_HEADER_BYTES: u64 = 64 * 1024 * 1024;
/// Room for every key that a recipients file can hold.
const MAX_AGE_HEADER_BYTES: u64 = 4 * 1024 * 1024;

#[derive(Serialize, Deserialize)]
struct Header {
    muse_export: u32,
    /// The vault's text.
    #[serde(default, with = "in_vault::optional")]
    vault: Option<Secret>,
    /// Of `vault`, by the master key.
    signature: Option<String>,
}

/// What an export holds, and who can open it.
pub enum Contents {
    Everything(Vec<Recipient>),
    NoSecrets(Vec<Recipient>),
    /// No secrets and no encryption.
    Plain,
}

/// A state as it was at one moment, ready to be written.
pub struct Export {
    header: Secret,
    snapshot: Snapshot,
    recipients: Option<Vec<Recipient>>,
}

impl Export {
    pub fn take(project: &Project, contents: Contents) -> Result<Self> {
        let applied = project.load_own_state()?;
        let (vault, recipients) = match contents {
            Contents::Everything(recipients) => (Some(vault::encode(&applied)?), Some(recipients)),
            Contents::NoSecrets(recipients) => (None, Some(recipients)),
            Contents::Plain => (None, None),
        };
        recipients.as_deref().map(check_recipient_types).transpose()?;
        let key = project.get_key()?;
        let header = Header { muse_export: FORMAT, signature: vault.as_ref().map(|text| key.sign(text)), vault };
        let header = serde_json::to_string(&header).map(Secret::new).cause(|| "can't make the export")?;
        Ok(Self { header, snapshot: Snapshot::capture_database(&project.state_dir)?, recipients })
    }

    /// Replaces the file at `path`, which comes from [`resolve_export_path`], atomically.
    pub fn write_file(&self, path: &Path) -> Result<()> {
        let result =
            PinnedFile::at(path).and_then(|file| file.replace(|temporary| self.write(BufWriter::new(temporary))));
        result.map_err(|cause| build_write_error(path, &cause))
    }

    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let mut bytes = self.header.expose().as_bytes().chain(&b"\n"[..]).chain(self.snapshot.open_file()?);
        let Some(recipients) = &self.recipients else {
            return io::copy(&mut bytes, &mut out).and_then(|_| out.flush());
        };
        let mut sealed = Recipient::writer(recipients, out)?;
        io::copy(&mut bytes, &mut sealed)?;
        sealed.finish()?.flush()
    }
}

/// Resolves `path`, unless an agent could have redirected it or it is in muse's own state.
pub fn resolve_export_path(project: &Project, path: &Path) -> Result<PathBuf> {
    // An agent that knows the name could have created a symlink there to any file of the user's.
    if path.components().as_path().is_symlink() {
        return Err(Error::usage(format!(
            "{} is a symbolic link, and an export isn't written through one",
            path.display()
        ))
        .help("remove it, or name the file that it leads to"));
    }
    let path = project.resolve_trusted_symlinks(&project.load_state()?.config, path)?;
    if project.list_private_paths().iter().any(|private| path.starts_with(private)) {
        return Err(Error::usage("an export can't be written over muse's own state or key").help("name another file"));
    }
    Ok(path)
}

fn check_recipient_types(recipients: &[Recipient]) -> Result<()> {
    if recipients.iter().all(|recipient| recipient.is_post_quantum() == recipients[0].is_post_quantum()) {
        return Ok(());
    }
    Err(Error::usage("age can't encrypt one file for both post-quantum and X25519 keys")
        .help("run `muse key rotate` where the X25519 key is, and use what `muse key show` then prints"))
}

/// An export that was read to its end and found whole. Nothing has changed yet.
pub struct Import {
    pub applied: Option<AppliedState>,
    /// Its vault was exported with this same master key, so no attacker wrote it.
    is_own: bool,
    snapshot: Snapshot,
}

impl Import {
    pub fn read(project: &Project, mut file: impl BufRead) -> Result<Self> {
        let foreign = || {
            Error::usage("this is not an export, or it is damaged").help("give a file that `muse state export` wrote")
        };
        let is_plain = file.fill_buf().cause(|| "can't read the export")?.starts_with(b"{");
        let header = if is_plain { Vec::new() } else { read_age_header(&mut file).ok_or_else(foreign)? };
        let mut file = header.as_slice().chain(file);
        let key = if is_plain { None } else { Some(project.get_key()?) };
        let mut bytes: Box<dyn BufRead> = match key.as_ref().map(|key| key.reader(&mut file)) {
            Some(Ok(opened)) => Box::new(BufReader::new(opened)),
            Some(Err(DecryptError::NoMatchingKeys)) => {
                return Err(Error::failed(format!("the key in {} doesn't open this export", project.home.key))
                    .help("set MUSE_AGE_KEY or MUSE_AGE_KEY_FILE to the key that it was made with"));
            }
            Some(Err(_)) => return Err(foreign()),
            None => return Self::unpack(project, &mut file, None)?.ok_or_else(foreign),
        };
        Self::unpack(project, &mut bytes, key.as_deref())?.ok_or_else(foreign)
    }

    fn unpack(project: &Project, bytes: &mut dyn BufRead, key: Option<&vault::Key>) -> Result<Option<Self>> {
        let mut line = String::new();
        let read = (&mut *bytes).take(MAX_HEADER_BYTES).read_line(&mut line);
        let header = read.ok().and_then(|_| serde_json::from_str::<Header>(Secret::new(line).expose()).ok());
        let Some(Header { muse_export, vault, signature }) = header else { return Ok(None) };
        if muse_export > FORMAT {
            return Err(vault::create_newer_format_error("this export", muse_export, FORMAT));
        }
        if key.is_none() && vault.is_some() {
            return Ok(None);
        }
        let signed = key.zip(vault.as_ref()).zip(signature);
        let is_own = signed.is_some_and(|((key, text), signature)| key.has_signed(text, &signature));
        let mut applied =
            vault.map(|text| vault::decode(&text, Path::new("the export's vault"), &project.catalog)).transpose()?;
        if let Some(applied) = &mut applied {
            applied.move_to(&project.root);
        }
        crate::fs::create_private_directory(&project.state_dir)?;
        Ok(Some(Self { applied, is_own, snapshot: Snapshot::import_database(&project.state_dir, bytes)? }))
    }

    /// How the applied config would change.
    pub fn changes(&self, current: &AppliedState) -> Result<Vec<Change>> {
        self.applied.as_ref().map_or(Ok(Vec::new()), |imported| changes::diff_states(current, imported))
    }

    /// Why a person must confirm this import, if they must.
    pub fn find_confirmation_reason(
        &self,
        has_vault: bool,
        has_observations: impl FnOnce() -> Result<bool>,
    ) -> Result<Option<&'static str>> {
        Ok(match &self.applied {
            Some(_) if has_vault => Some("this import replaces the applied config and its credentials"),
            Some(_) if !self.is_own => Some("this export was made with another key, and its config takes effect"),
            _ => has_observations()?.then_some("this import replaces the observations that are here"),
        })
    }

    /// Replaces the state, and records that in the audit log. Returns a description of what was replaced.
    pub fn commit(self, project: &Project) -> Result<&'static str> {
        let detail = if self.applied.is_some() { "the vault and the database" } else { "the database" };
        self.replace_state(project)?;
        if let Some(applied) = project.load_optional_state()? {
            audit::record_command_event(project, &applied, "import", "", detail)?;
        }
        Ok(detail)
    }

    fn replace_state(self, project: &Project) -> Result<()> {
        // They are named by the ids of the database that is about to go, and a poll fetches them again.
        match std::fs::remove_dir_all(project.state_dir.join("mirrors")) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                return Err(build_write_error(&project.state_dir, &cause));
            }
            _ => self.snapshot.restore_database(&project.state_dir)?,
        }
        let Some(imported) = self.applied else { return Ok(()) };
        project.create_or_update(|applied, first| {
            // The audit log stays on its machine, and so must the key that verifies it.
            let audit_key = if first { &imported.audit_key } else { &applied.audit_key }.clone();
            *applied = AppliedState { audit_key, ..imported };
            Ok(())
        })
    }
}

/// age itself would look for the end of its header for as long as there is memory.
fn read_age_header(file: impl BufRead) -> Option<Vec<u8>> {
    let (mut bounded, mut header) = (file.take(MAX_AGE_HEADER_BYTES), Vec::new());
    loop {
        let start = header.len();
        bounded.read_until(b'\n', &mut header).ok()?;
        if header[start..].strip_suffix(b"\n")?.starts_with(b"--- ") {
            return Some(header);
        }
    }
}
