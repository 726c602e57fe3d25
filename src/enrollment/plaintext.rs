//! A file that holds a secret in the clear, and what is left of it afterwards.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use serde_json::value::RawValue;

use crate::credential::Credential;
use crate::error::{Error, Result};
use crate::fs::PinnedFile;
use crate::fs::read_bounded_text;
use crate::secret::Secret;
use crate::vault::material::{KEY_FIELDS, Saved, is_secret_field};
use crate::vault::source::MAX_SECRET_BYTES;

/// What libraries save along with a token. It is of no use without the token.
const ABOUT_A_TOKEN: &str = "type client_id token_uri token_type scope scopes expiry expiry_date expires_at expires_in \
    refresh_token_expires_in token_expiry id_token rapt_token account universe_domain quota_project_id";

type Members<'a> = BTreeMap<String, &'a RawValue>;

pub struct Plaintext {
    file: PinnedFile,
    pub text: Secret,
}

impl Plaintext {
    pub fn read(path: &Path) -> Result<Self> {
        let unusable = |cause: io::Error| Error::usage(cause.to_string());
        let file = PinnedFile::at(path).map_err(unusable)?;
        let text = file.open().and_then(|file| read_bounded_text(file, MAX_SECRET_BYTES)).map_err(unusable)?;
        Ok(Self { file, text: Secret::new(text) })
    }

    pub fn has_refresh_token(&self) -> bool {
        Saved::parse(self.text.expose()).is_ok_and(|saved| saved.get_text("refresh_token").is_some())
    }

    /// The text without the credential, or `None` if nothing else in the file is worth keeping.
    pub fn remainder(&self, credential: &Credential) -> Result<Option<String>> {
        let mut text = self.text.expose().to_owned();
        let Some(members) = members(&text).filter(|_| Saved::resembles_json(&text)) else { return Ok(None) };
        let is_setting = |name: &String| {
            KEY_FIELDS.contains(&name.as_str())
                || !(is_secret_field(name) || ABOUT_A_TOKEN.split(' ').any(|known| known == name))
        };
        if !members.keys().any(is_setting) {
            return Ok(None);
        }
        let is_taken = |name: &str| is_secret_field(name) && (credential.oauth.is_some() || name != "client_secret");
        while let Some(shorter) = without_member(&text, is_taken) {
            text = shorter;
        }
        match credential.list_secrets().any(|secret| text.contains(secret.expose())) {
            true => Err(Error::usage("it has the secret in a second place too").help("take it out there first")),
            false => Ok(Some(text)),
        }
    }

    /// Rewrites the file in one step, or deletes it. Returns the number of other names that it had.
    pub fn replace_with(&self, remainder: Option<&str>) -> io::Result<u64> {
        let current = self.file.open()?;
        if read_bounded_text(&current, MAX_SECRET_BYTES)? != self.text.expose() {
            return Err(io::Error::other("another program changed it meanwhile"));
        }
        let before = current.metadata()?;
        match remainder {
            None => self.file.remove()?,
            Some(text) => self.file.replace(|mut draft| {
                draft.write_all(&self.encoded_alike(text)?)?;
                // Only root may give a file away, and only root needs to.
                let _ = fchown(draft, Some(before.uid()), Some(before.gid()));
                draft.set_permissions(before.permissions())
            })?,
        }
        Ok(before.nlink().saturating_sub(1))
    }

    /// The program that owns the file reads it in the encoding that it has now.
    fn encoded_alike(&self, text: &str) -> io::Result<Vec<u8>> {
        let mut start = Vec::new();
        self.file.open()?.take(3).read_to_end(&mut start)?;
        let marked = format!("\u{feff}{text}");
        Ok(match Encoding::for_bom(&start).map(|(encoding, _)| encoding) {
            None => text.into(),
            Some(encoding) if encoding == UTF_16LE => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Some(_) => marked.into(),
        })
    }
}

fn members(text: &str) -> Option<Members<'_>> {
    serde_json::from_str(text).ok()
}

/// Cuts one member out of the object, and leaves every other byte as it is.
fn without_member(text: &str, is_unwanted: impl Fn(&str) -> bool) -> Option<String> {
    let members = members(text)?;
    let end_of = |value: &RawValue| value.get().as_ptr().addr() - text.as_ptr().addr() + value.get().len();
    let end = members.iter().find(|(name, _)| is_unwanted(name)).map(|(_, value)| end_of(value))?;
    let rest = &text[end..];
    Some(match members.values().map(|value| end_of(value)).filter(|other| *other < end).max() {
        Some(previous) => format!("{}{rest}", &text[..previous]),
        None => format!("{}{}", &text[..=text.find('{')?], rest.trim_start().strip_prefix(',').unwrap_or(rest)),
    })
}
