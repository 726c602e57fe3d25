//! The master key: age identities, of which the first encrypts and all decrypt.

use std::fmt::{self, Display};
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use age::stream::{StreamReader, StreamWriter};
use age::{DecryptError, Decryptor, Encryptor, pq, x25519};
use ring::hmac;
use secrecy::ExposeSecret;

use super::key_command::{KEY_COMMAND_VARIABLE, KeyCommand};
use crate::credential::provider::DecryptionKey;
use crate::error::{Cause, Error, Result};
use crate::fs::read_text;
use crate::secret::{Secret, same};

const MAX_FILE_BYTES: u64 = 1024 * 1024;

#[derive(Clone)]
pub enum KeySource {
    /// The text of `MUSE_AGE_KEY`.
    Variable(Secret),
    /// The file that `MUSE_AGE_KEY_FILE` names.
    File(PathBuf),
    /// What `MUSE_AGE_KEY_COMMAND` prints.
    Command(Arc<KeyCommand>),
    /// The file that muse keeps by itself.
    Default(PathBuf),
}

impl KeySource {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Variable(_) | Self::Command(_) => None,
            Self::File(path) | Self::Default(path) => Some(path),
        }
    }

    /// `None` if the file doesn't exist.
    pub(super) fn text(&self) -> Result<Option<Secret>> {
        match self {
            Self::Variable(text) => Ok(Some(text.clone())),
            Self::Command(command) => command.get_output().map(Some),
            Self::File(path) | Self::Default(path) => match read_text(path, MAX_FILE_BYTES) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
                text => text.map(|text| Some(Secret::new(text))).cause(|| format!("can't read the key in {self}")),
            },
        }
    }

    pub fn load(&self) -> Result<Option<Key>> {
        let Some(text) = self.text()? else { return Ok(None) };
        Key::parse(&text).map(Some).map_err(|why| {
            Error::failed(format!("{self} holds no usable key: {why}"))
                .help("it takes age identities without a passphrase, one a line, as `age-keygen` writes them")
        })
    }

    /// Makes the default key if there is none. Processes that race here all get the same one.
    pub(super) fn create_default(&self) -> Result<()> {
        if let Self::Default(path) = self {
            let _lock = crate::fs::lock_parent_directory(path)?;
            // A symlink that leads nowhere is a key that is missing, not one that was never made.
            if path.symlink_metadata().is_err() {
                Key::generate().save(path, None)?;
            }
        }
        Ok(())
    }
}

impl Display for KeySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            Some(path) => path.display().fmt(f),
            None if matches!(self, Self::Command(_)) => write!(f, "the output of {KEY_COMMAND_VARIABLE}"),
            None => f.write_str("MUSE_AGE_KEY"),
        }
    }
}

#[derive(Clone)]
pub struct Key {
    current: Identity,
    /// Earlier keys, which still open old exports and `enc:` values.
    retired: Vec<Identity>,
}

#[derive(Clone)]
enum Identity {
    PostQuantum(Box<pq::Identity>),
    Classic(x25519::Identity),
}

impl Identity {
    fn text(&self) -> Secret {
        let text = match self {
            Self::PostQuantum(identity) => identity.to_string(),
            Self::Classic(identity) => identity.to_string(),
        };
        Secret::new(text.expose_secret())
    }

    fn sign(&self, text: &Secret) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.text().expose().as_bytes());
        hex::encode(hmac::sign(&key, text.expose().as_bytes()))
    }
}

impl Key {
    pub fn generate() -> Self {
        Self { current: Identity::PostQuantum(Box::new(pq::Identity::generate())), retired: Vec::new() }
    }

    fn parse(text: &Secret) -> Result<Self, String> {
        let mut identities = list_key_lines(text.expose()).map(|(line, at)| {
            let post_quantum = line.parse().map(|identity| Identity::PostQuantum(Box::new(identity)));
            let identity = post_quantum.or_else(|_| line.parse().map(Identity::Classic));
            identity.map_err(|_| format!("line {at} is not an age identity"))
        });
        Ok(Self { current: identities.next().ok_or("it is empty")??, retired: identities.collect::<Result<_, _>>()? })
    }

    pub fn retired_count(&self) -> usize {
        self.retired.len()
    }

    /// Whether this key opens all that `other` encrypts.
    pub fn includes(&self, other: &Self) -> bool {
        self.identities().any(|identity| identity.text() == other.current.text())
    }

    /// The identity that encrypts, as a line of an age identity file.
    pub fn current_text(&self) -> Secret {
        self.current.text()
    }

    /// Writes an identity file: the identity that encrypts, then the text of an earlier file.
    pub(super) fn save(&self, path: &Path, earlier: Option<&Secret>) -> Result<()> {
        let (today, earlier) = (jiff::Timestamp::now().strftime("%F"), earlier.map_or("", Secret::expose).trim());
        let text = format!("# muse's master key since {today}\n{}\n{earlier}", self.current.text().expose());
        crate::fs::replace(path, Secret::new(format!("{}\n", text.trim_end())).expose().as_bytes())
    }

    /// Proof that the key's owner wrote `text`. Encryption alone takes only the public half, so it proves nothing.
    pub fn sign(&self, text: &Secret) -> String {
        self.current.sign(text)
    }

    pub fn has_signed(&self, text: &Secret, signature: &str) -> bool {
        self.identities().any(|identity| same(identity.sign(text).as_bytes(), signature.as_bytes()))
    }

    pub fn recipient(&self) -> Recipient {
        match &self.current {
            Identity::PostQuantum(identity) => Recipient::PostQuantum(Box::new(identity.to_public())),
            Identity::Classic(identity) => Recipient::Classic(identity.to_public()),
        }
    }

    pub fn reader<R: BufRead>(&self, sealed: R) -> Result<StreamReader<R>, DecryptError> {
        Decryptor::new_buffered(sealed)?.decrypt(self.identities().map(|identity| match identity {
            Identity::PostQuantum(identity) => identity.as_ref() as &dyn age::Identity,
            Identity::Classic(identity) => identity,
        }))
    }

    pub fn open(&self, sealed: &[u8]) -> Result<Secret, DecryptError> {
        let mut text = String::with_capacity(sealed.len());
        self.reader(sealed)?.read_to_string(&mut text)?;
        Ok(Secret::new(text))
    }

    fn identities(&self) -> impl Iterator<Item = &Identity> {
        std::iter::once(&self.current).chain(&self.retired)
    }
}

impl DecryptionKey for Key {
    fn decrypt_text(&self, ciphertext: &[u8]) -> Result<Secret, DecryptError> {
        self.open(ciphertext)
    }
}

/// The public half of a key.
#[derive(Clone)]
pub enum Recipient {
    PostQuantum(Box<pq::Recipient>),
    #[expect(deprecated, reason = "keys that people already have must keep working")]
    Classic(x25519::Recipient),
}

impl Recipient {
    pub fn is_post_quantum(&self) -> bool {
        matches!(self, Self::PostQuantum(_))
    }

    /// age refuses a list that mixes the two sorts.
    pub fn writer<W: Write>(recipients: &[Self], sealed: W) -> io::Result<StreamWriter<W>> {
        let recipients = recipients.iter().map(|recipient| match recipient {
            Self::PostQuantum(recipient) => recipient.as_ref() as &dyn age::Recipient,
            Self::Classic(recipient) => recipient,
        });
        Encryptor::with_recipients(recipients).map_err(io::Error::other)?.wrap_output(sealed)
    }

    pub fn seal(recipients: &[Self], text: &Secret) -> Result<Vec<u8>> {
        let sealed = Self::writer(recipients, Vec::new()).and_then(|mut writer| {
            writer.write_all(text.expose().as_bytes())?;
            writer.finish()
        });
        sealed.cause(|| "can't encrypt")
    }
}

impl FromStr for Recipient {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let post_quantum = text.trim().parse().map(|recipient| Self::PostQuantum(Box::new(recipient)));
        let recipient = post_quantum.or_else(|_| text.trim().parse().map(Self::Classic));
        recipient.map_err(|_| "a recipient starts with `age1`, and `muse key show` prints it")
    }
}

impl Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PostQuantum(recipient) => recipient.fmt(f),
            Self::Classic(recipient) => recipient.fmt(f),
        }
    }
}

/// Reads one recipient from each line of `file`. An invalid line is never quoted: it may be a secret key.
pub fn read_recipients_file(file: &Path) -> Result<Vec<Recipient>> {
    let text = read_text(file, MAX_FILE_BYTES).map_err(|cause| {
        Error::usage(format!("can't read {}: {cause}", file.display()))
            .help("name a file of public keys, one a line; each teammate prints theirs with `muse key show`")
    })?;
    let parse_line = |(line, number): (&str, usize)| {
        line.parse()
            .map_err(|problem| Error::usage(format!("can't use line {number} of {}", file.display())).help(problem))
    };
    list_key_lines(&text).map(parse_line).collect()
}

/// The lines that are neither blank nor comments, each with its line number.
fn list_key_lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
}
