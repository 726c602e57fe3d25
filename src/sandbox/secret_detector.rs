//! Recognizes credentials in what the agent would inherit.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use memchr::memmem;
use rustix::fs::{OFlags, SeekFrom};
use rustix::io::Errno;

use super::untrusted_file::{SymlinkPolicy, is_not_regular_file, open_regular_file};
use crate::config::{is_secret_name, secret_held_by};
use crate::secret::{Scrubber, Secret};

const CHUNK_BYTES: usize = 1 << 20;
/// Bounds the encoded size of one byte of a secret: a `\u00XX` escape in UTF-32, with room for line wrapping.
const MAX_EXPANSION: usize = 32;

/// A variable that is wrongly removed is named in the summary, so this list is broader than the config's check.
const SECRET_WORDS: [&str; 10] =
    ["TOKEN", "SECRET", "SECRETS", "PASS", "PASSWORD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "PAT", "AUTH"];

pub struct SecretDetector<'a> {
    pub scrubber: &'a Scrubber,
    /// The stored secrets that `scrubber` was built from.
    pub secrets: Vec<&'a Secret>,
}

impl SecretDetector<'_> {
    /// Whether `text` holds a secret that the vault holds.
    pub fn contains_stored_secret(&self, text: &[u8]) -> bool {
        self.scrubber.finds(text)
    }

    /// Whether a line of a settings file holds a credential, stored or not.
    pub fn is_secret_setting(&self, line: &str) -> bool {
        let (key, value) = line.split_once('=').map_or(("", ""), |(key, value)| (key.trim(), value.trim()));
        // git names branches in its settings, and they are called all sorts of things.
        let names_branch = key == "merge" || line.starts_with("[branch ");
        self.contains_stored_secret(line.as_bytes())
            || (!names_branch && secret_held_by(line).is_some())
            || is_authorization(value)
            || (!value.is_empty() && (is_secret_name(key) || key.ends_with("_auth")))
    }

    /// Whether the file at `path` contains a stored secret. Anything but a regular file contains none.
    pub fn file_contains_secret(&self, path: &Path) -> io::Result<bool> {
        let (file, metadata) = match open_regular_file(path, OFlags::RDONLY, SymlinkPolicy::Follow) {
            Err(error) if is_not_regular_file(&error) => return Ok(false),
            result => result?,
        };
        if metadata.len() > metadata.blocks() * 512 + CHUNK_BYTES as u64 {
            self.stream_contains_secret(SparseReader(file), metadata.len())
        } else {
            self.stream_contains_secret(file, metadata.len())
        }
    }

    /// Reads up to `length` bytes in overlapping chunks, and stops at the first secret.
    pub fn stream_contains_secret(&self, reader: impl Read, length: u64) -> io::Result<bool> {
        let overlap = self.secrets.iter().map(|secret| secret.expose().len()).max().unwrap_or(0) * MAX_EXPANSION;
        let mut reader = reader.take(length);
        let mut buffer = Vec::with_capacity(length.min((CHUNK_BYTES + overlap) as u64) as usize);
        loop {
            let byte_count = reader.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut buffer)?;
            if self.bytes_contain_secret(&buffer) {
                return Ok(true);
            }
            if byte_count < CHUNK_BYTES {
                return Ok(false);
            }
            buffer.drain(..buffer.len().saturating_sub(overlap));
        }
    }

    /// Like [`SecretDetector::contains_stored_secret`], and also finds UTF-16, which PowerShell appends to UTF-8 files without a BOM.
    pub fn bytes_contain_secret(&self, bytes: &[u8]) -> bool {
        let contains_non_ascii_secret = || {
            let secrets = self.secrets.iter().map(|secret| secret.expose()).filter(|secret| !secret.is_ascii());
            secrets.flat_map(encode_variants).any(|encoded| memmem::find(bytes, &encoded).is_some())
        };
        self.contains_stored_secret(bytes)
            || remove_nuls(bytes).is_some_and(|ascii| self.contains_stored_secret(&ascii))
            || contains_non_ascii_secret()
    }
}

/// Skips the holes of a sparse file, so that time grows with the data and not with the apparent size.
struct SparseReader(File);

impl Read for SparseReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match rustix::fs::seek(&self.0, SeekFrom::Data(rustix::fs::tell(&self.0)?)) {
            Err(Errno::NXIO) => Ok(0),
            _ => self.0.read(buffer),
        }
    }
}

/// `text` in UTF-8, UTF-16LE and UTF-16BE.
pub fn encode_variants(text: &str) -> [Vec<u8>; 3] {
    let encode_utf16 = |to_bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(to_bytes).collect();
    [text.into(), encode_utf16(u16::to_le_bytes), encode_utf16(u16::to_be_bytes)]
}

/// Turns ASCII in UTF-16 of either byte order into plain ASCII. `None` if `bytes` has no NUL.
pub fn remove_nuls(bytes: &[u8]) -> Option<Vec<u8>> {
    memchr::memchr(0, bytes)?;
    let (mut output, mut length) = (vec![0; bytes.len()], 0);
    // Branchless, because NULs in binary files are unpredictable.
    for byte in bytes {
        output[length] = *byte;
        length += usize::from(*byte != 0);
    }
    output.truncate(length);
    Some(output)
}

/// Whether a value is an HTTP header with a credential, as CI checkouts give to git.
pub fn is_authorization(value: &str) -> bool {
    value.trim_start_matches('"').get(..14).is_some_and(|name| name.eq_ignore_ascii_case("authorization:"))
}

pub fn is_named_like_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    // These say where a secret is.
    let is_pointer = ["_FILE", "_PATH", "_DIR", "_SOCK"].iter().any(|ending| name.ends_with(ending));
    let has_word = name.split('_').any(|word| SECRET_WORDS.contains(&word));
    !is_pointer && (has_word || name.ends_with("_KEY") || name.ends_with("_PWD") || is_secret_name(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_names_are_distinguished_from_similar_names() {
        for name in
            ["GH_TOKEN", "PGPASSWORD", "aws_secret_access_key", "STRIPE_KEY", "npm_config__authToken", "DB_PASS"]
        {
            assert!(is_named_like_secret(name), "{name}");
        }
        for name in ["PWD", "PATH", "MAX_TOKENS", "TOKENIZERS_PARALLELISM", "GIT_AUTHOR_NAME", "KEYMAP", "TOKEN_FILE"] {
            assert!(!is_named_like_secret(name), "{name}");
        }
    }
}
