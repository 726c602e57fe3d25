//! What earlier scans established, as a set of 64-bit signatures.
//!
//! Each signature is a fact that stays true, so concurrent sessions need no lock: a lost update costs only a rescan.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use ring::hmac;

use crate::fs::create_private_directory;
use crate::vault::AppliedState;

/// A file changed this recently may change again with the same timestamp. FAT has the coarsest resolution, 2 s.
const RACY_SECONDS: i64 = 2;

/// Identifies the set of stored secrets. It is derived with a key from the vault, so it can't confirm a guess.
#[derive(Clone)]
pub struct CacheKey {
    hasher: DefaultHasher,
    scan_start_seconds: i64,
}

impl CacheKey {
    pub fn derive(applied: &AppliedState) -> Self {
        let mut context =
            hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, applied.audit_key.expose().as_bytes()));
        // Another version may recognize more encodings.
        context.update(concat!("secret scan ", env!("CARGO_PKG_VERSION")).as_bytes());
        for (service, credential) in &applied.credentials {
            let identity = match applied.bindings.get(service).filter(|_| credential.oauth.is_some()) {
                // A refresh must not cause a rescan: no file scanned earlier can contain a token issued later.
                Some(binding) => binding.stored_at.to_string(),
                None => credential.compute_digest(),
            };
            context.update(identity.as_bytes());
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(context.sign().as_ref());
        Self { hasher, scan_start_seconds: get_unix_seconds() }
    }

    /// Call it before each further scan, so that files which were racy in the last one become cacheable.
    pub(super) fn refresh_time(&mut self) {
        self.scan_start_seconds = get_unix_seconds();
    }

    /// A signature of `value` that is valid only for this set of secrets.
    pub(super) fn sign(&self, value: impl Hash) -> u64 {
        let mut hasher = self.hasher.clone();
        value.hash(&mut hasher);
        hasher.finish()
    }

    /// A signature that any change to the file invalidates. `None` while its timestamp is racy.
    pub(super) fn sign_metadata(&self, metadata: &Metadata) -> Option<u64> {
        let timestamps = [metadata.ctime(), metadata.ctime_nsec(), metadata.mtime(), metadata.mtime_nsec()];
        let is_racy = metadata.ctime() >= self.scan_start_seconds - RACY_SECONDS;
        (!is_racy).then(|| self.sign(([metadata.dev(), metadata.ino(), metadata.size()], timestamps)))
    }
}

fn get_unix_seconds() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64
}

pub struct Cache {
    path: PathBuf,
    /// Sorted.
    previous: Vec<u64>,
    /// What [`Cache::save`] writes. Signatures that this scan didn't confirm are evicted.
    current: Vec<u64>,
}

impl Cache {
    /// A missing or unreadable cache is empty. A corrupt one matches nothing.
    pub fn load(path: PathBuf) -> Self {
        let bytes = fs::read(&path).unwrap_or_default();
        let previous = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        Self { path, previous, current: Vec::new() }
    }

    pub fn contains(&self, signature: u64) -> bool {
        self.previous.binary_search(&signature).is_ok()
    }

    /// Whether `signature` is cached, in which case it is retained.
    pub fn confirm(&mut self, signature: Option<u64>) -> bool {
        let cached = signature.filter(|signature| self.contains(*signature));
        self.insert(cached);
        cached.is_some()
    }

    pub fn insert(&mut self, signature: Option<u64>) {
        self.current.extend(signature);
    }

    pub fn retain_all(&mut self) {
        self.current.extend(&self.previous);
    }

    /// What [`Cache::save`] and [`Cache::load`] would yield, without writing the file.
    pub fn into_next_generation(mut self) -> Self {
        self.current.sort_unstable();
        self.current.dedup();
        Self { path: self.path, previous: self.current, current: Vec::new() }
    }

    /// Best effort: a full disk must not stop a session.
    pub fn save(mut self) {
        self.current.sort_unstable();
        self.current.dedup();
        if self.current != self.previous {
            let _ = write_signatures(&self.path, &self.current);
        }
    }
}

fn write_signatures(path: &Path, signatures: &[u64]) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    create_private_directory(directory).map_err(io::Error::other)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(&signatures.iter().flat_map(|signature| signature.to_le_bytes()).collect::<Vec<_>>())?;
    file.persist(path)?;
    Ok(())
}
