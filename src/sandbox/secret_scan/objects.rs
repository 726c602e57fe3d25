//! Scans every object of a git object store, reachable or not: `git cat-file` prints them all.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use flate2::read::ZlibDecoder;
use rustix::fs::OFlags;

use super::cache::Cache;
use super::context::{ScanContext, ScanPhase};
use super::quoting::quote_path;
use super::scratch_repository::{SHA256_HEX_LENGTH, ScratchRepository};
use crate::sandbox::git::read_alternates;
use crate::sandbox::paths::Layout;
use crate::sandbox::untrusted_file::{SymlinkPolicy, open_regular_file};

/// A store with a stored secret, a read error, or both.
pub struct StoreFinding {
    pub store: PathBuf,
    pub secret_object_ids: BTreeSet<String>,
    /// The first one.
    pub read_error: Option<io::Error>,
}

/// The scan of one store.
struct StoreScan<'s, 'a> {
    context: &'s mut ScanContext<'a>,
    /// The ids of objects without a secret. It grows with the history, so it is loaded only if the store has changed.
    object_cache: &'s mut Option<Cache>,
    secret_object_ids: BTreeSet<String>,
    read_errors: Vec<io::Error>,
    /// Entries that are neither loose objects nor packs.
    other_paths: Vec<PathBuf>,
}

/// Scans those of `stores` and their alternates that the agent can read and that are not in `visited_stores`.
///
/// Also returns the entries that must be scanned as plain files or directories.
pub fn scan_object_stores(
    context: &mut ScanContext,
    stores: BTreeSet<PathBuf>,
    visited_stores: &mut BTreeSet<PathBuf>,
) -> (Vec<StoreFinding>, Vec<PathBuf>) {
    let (mut object_cache, mut findings, mut other_paths) = (None, Vec::new(), Vec::new());
    for store in add_alternates(context.layout, stores) {
        if !visited_stores.insert(store.clone()) {
            continue;
        }
        let mut scan = StoreScan {
            context,
            object_cache: &mut object_cache,
            secret_object_ids: BTreeSet::new(),
            read_errors: Vec::new(),
            other_paths: Vec::new(),
        };
        scan.scan_store(&store);
        // A concurrent `git gc` may delete a pack during the first attempt.
        if !scan.read_errors.is_empty() && scan.context.phase == ScanPhase::BeforeRun {
            scan.read_errors.clear();
            scan.scan_store(&store);
        }
        other_paths.append(&mut scan.other_paths);
        let (secret_object_ids, read_error) = (scan.secret_object_ids, scan.read_errors.into_iter().next());
        if !secret_object_ids.is_empty() || read_error.is_some() {
            findings.push(StoreFinding { store, secret_object_ids, read_error });
        }
    }
    object_cache.into_iter().for_each(Cache::save);
    (findings, other_paths)
}

fn add_alternates(layout: &Layout, stores: BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    let (mut pending, mut visible_stores) = (Vec::from_iter(stores), BTreeSet::new());
    while let Some(store) = pending.pop() {
        if layout.get_access(&store).is_some() && visible_stores.insert(store.clone()) {
            pending.extend(read_alternates(&store).iter().flat_map(|path| path.canonicalize()));
        }
    }
    visible_stores
}

impl StoreScan<'_, '_> {
    /// Continues after an error, so that one corrupt file conceals no other.
    fn scan_store(&mut self, store: &Path) {
        // Loose objects come first, so that one that is packed meanwhile is found in its pack.
        for path in self.list_paths(store) {
            match get_hex_name(&path).filter(|name| name.len() == 2) {
                // Objects are immutable, so an unchanged directory has no new content.
                Some(prefix) => self.scan_if_changed(&path, |scan| scan.scan_loose_objects(&path, prefix)),
                None if path.ends_with("pack") && path.is_dir() => {}
                None => self.other_paths.push(path),
            }
        }
        for path in self.list_paths(&store.join("pack")) {
            if path.extension().is_some_and(|extension| extension == "pack") {
                self.scan_if_changed(&path, |scan| {
                    if let Err(cause) = scan.scan_pack(&path) {
                        scan.record_error(&path, &cause);
                    }
                });
            } else {
                self.other_paths.push(path);
            }
        }
    }

    fn scan_if_changed(&mut self, path: &Path, scan: impl FnOnce(&mut Self)) {
        let key = &self.context.settings.cache_key;
        let signature = match path.metadata() {
            // Distinct from the signature that says that the raw bytes of the same file contain no secret.
            Ok(metadata) => key.sign_metadata(&metadata).map(|signature| key.sign(signature)),
            Err(cause) => return self.record_error(path, &cause),
        };
        if !self.context.cache.confirm(signature) {
            let other_path_count = self.other_paths.len();
            scan(self);
            // Unlike an object, another file can change without changing its directory.
            let is_cacheable = self.secret_object_ids.is_empty() && self.other_paths.len() == other_path_count;
            self.context.cache.insert(signature.filter(|_| is_cacheable));
        }
    }

    /// What can't be parsed is still scanned as a plain file.
    fn record_error(&mut self, path: &Path, cause: &io::Error) {
        self.read_errors.push(io::Error::new(cause.kind(), format!("{}: {cause}", quote_path(path))));
        self.other_paths.push(path.into());
    }

    /// Empty for a path that is not a directory.
    fn list_paths(&mut self, directory: &Path) -> Vec<PathBuf> {
        let paths = fs::read_dir(directory).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        paths.unwrap_or_else(|cause| {
            match cause.kind() {
                ErrorKind::NotFound => {}
                ErrorKind::NotADirectory => self.other_paths.push(directory.into()),
                _ => self.record_error(directory, &cause),
            }
            Vec::new()
        })
    }

    /// `None` for a symlink to a file that the agent can't read.
    fn open_object_file(&self, path: &Path) -> io::Result<Option<(File, Metadata)>> {
        let path = path.canonicalize()?;
        let access = self.context.layout.get_access(&path);
        access.map(|_| open_regular_file(&path, OFlags::RDONLY, SymlinkPolicy::RejectAll)).transpose()
    }

    fn scan_loose_objects(&mut self, directory: &Path, prefix: &str) {
        for path in self.list_paths(directory) {
            let object_id = get_hex_name(&path).map(|suffix| format!("{prefix}{suffix}"));
            let Some(object_id) = object_id else {
                self.other_paths.push(path);
                continue;
            };
            if self.is_cached(&object_id) {
                continue;
            }
            let result = self.open_object_file(&path).and_then(|opened| match opened {
                Some((file, metadata)) if metadata.len() > 0 => self.scan_loose_object(&object_id, file).map(|()| true),
                // A crash can leave an empty file.
                _ => Ok(false),
            });
            match result {
                Ok(true) => {}
                Err(cause) if cause.kind() != ErrorKind::NotFound => self.record_error(&path, &cause),
                _ => self.other_paths.push(path),
            }
        }
    }

    fn scan_loose_object(&mut self, object_id: &str, file: File) -> io::Result<()> {
        let mut reader = io::BufReader::new(ZlibDecoder::new(file));
        let mut header = Vec::new();
        reader.by_ref().take(32).read_until(0, &mut header)?;
        let length = parse_length(String::from_utf8_lossy(&header).trim_end_matches('\0'))?;
        self.scan_object(object_id, &mut reader, length)
    }

    fn scan_pack(&mut self, pack: &Path) -> io::Result<()> {
        let mut header = [[0; 4]; 3];
        let Some((mut file, _)) = self.open_object_file(pack)? else {
            self.other_paths.push(pack.into());
            return Ok(());
        };
        file.read_exact(header.as_flattened_mut())?;
        let expected_count = u32::from_be_bytes(header[2]);
        let index = pack.with_extension("idx");
        if !index.is_file() {
            return Err(io::Error::other("its index is missing; `git index-pack` rebuilds it"));
        }
        let checksum = pack.file_stem().and_then(|stem| stem.to_str()?.rsplit('-').next()).unwrap_or_default();
        let is_sha256 = checksum.len() == SHA256_HEX_LENGTH;
        // If git times out, the object cache lets the next scan continue the pack.
        let repository = ScratchRepository::create(self.context.settings, self.context.phase, is_sha256)?;
        repository.link_file("objects/pack/pack-scanned.pack", pack)?;
        repository.link_file("objects/pack/pack-scanned.idx", &index)?;

        let mut new_object_ids = BufWriter::new(repository.create_spool_file()?);
        // In pack order, which makes deltas cheap to resolve.
        let arguments = ["cat-file", "--batch-all-objects", "--unordered", "--buffer", "--batch-check=%(objectname)"];
        repository.run_command(&mut repository.build_command(&arguments), |output| {
            let mut object_count = 0;
            for object_id in output.lines() {
                let object_id = object_id?;
                object_count += 1;
                if !self.is_cached(&object_id) {
                    writeln!(new_object_ids, "{object_id}")?;
                }
            }
            match object_count == expected_count {
                true => Ok(()),
                false => Err(io::Error::other(format!("its index lists {object_count} of {expected_count} objects"))),
            }
        })?;
        let mut new_object_ids = new_object_ids.into_inner()?;
        new_object_ids.rewind()?;
        let mut command = repository.build_command(&["cat-file", "--buffer", "--batch"]);
        repository.run_command(command.stdin(new_object_ids), |output| self.scan_batch_output(output))
    }

    /// Each record is `ID TYPE LENGTH`, a newline, the content and a newline.
    fn scan_batch_output(&mut self, output: &mut dyn BufRead) -> io::Result<()> {
        let mut header = String::new();
        while output.read_line(&mut header)? > 0 {
            let object_id = header.split(' ').next().unwrap_or_default();
            self.scan_object(object_id, output, parse_length(header.trim_end())?)?;
            output.read_exact(&mut [0])?;
            header.clear();
        }
        Ok(())
    }

    /// Consumes exactly `length` bytes.
    fn scan_object(&mut self, object_id: &str, reader: &mut dyn BufRead, length: u64) -> io::Result<()> {
        self.context.progress.count_item();
        let mut content = reader.take(length);
        if self.context.detector.stream_contains_secret(&mut content, length)? {
            self.secret_object_ids.insert(object_id.into());
            return io::copy(&mut content, &mut io::sink()).map(drop);
        }
        if content.limit() > 0 {
            return Err(io::Error::other(format!("object {object_id} is truncated")));
        }
        let signature = self.context.settings.cache_key.sign(object_id);
        self.load_object_cache().insert(Some(signature));
        Ok(())
    }

    fn is_cached(&mut self, object_id: &str) -> bool {
        let signature = self.context.settings.cache_key.sign(object_id);
        self.load_object_cache().contains(signature)
    }

    fn load_object_cache(&mut self) -> &mut Cache {
        self.object_cache.get_or_insert_with(|| {
            let settings = self.context.settings;
            let mut cache = Cache::load(settings.cache_directory.join("objects"));
            // Entries are evicted only when the stored secrets change.
            let key_signature = settings.cache_key.sign(());
            if cache.contains(key_signature) {
                cache.retain_all();
            }
            cache.insert(Some(key_signature));
            cache
        })
    }
}

/// The number that ends an object header.
fn parse_length(header: &str) -> io::Result<u64> {
    let length = header.rsplit_once(' ').and_then(|(_, length)| length.parse().ok());
    length.ok_or_else(|| io::Error::other("an object is corrupt"))
}

fn get_hex_name(path: &Path) -> Option<&str> {
    path.file_name()?.to_str().filter(|name| name.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
