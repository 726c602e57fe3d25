//! Tells the user's git pointers from those that an agent may have written.
//!
//! A `.git` symlink, the `.git` file of `--separate-git-dir` and `objects/info/alternates` name a directory that does not
//! name them in return. So when a directory first becomes writable to an agent, the ledger records the targets of that
//! run. A pointer in or below that directory can lead to no other target afterwards.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::builder::LayoutBuilder;
use crate::sandbox::path_list::{decode_paths, encode_paths};
use crate::secret::sha256_hex;

pub struct PointerLedger<'a> {
    /// Shared by all projects, and out of every agent's reach.
    directory: &'a Path,
    accepted_targets: BTreeSet<PathBuf>,
}

impl<'a> PointerLedger<'a> {
    pub fn new(directory: &'a Path) -> Self {
        Self { directory, accepted_targets: BTreeSet::new() }
    }

    /// Whether the file `pointer` named `written_target` before any agent could write to it or to a symlink on the way.
    pub fn accept_pointer(&mut self, builder: &LayoutBuilder, pointer: &Path, written_target: &Path) -> bool {
        let Some((target, symlinks)) = builder.layout.resolve_path(written_target) else { return false };
        let locations = symlinks.iter().map(|(symlink, _)| symlink.as_path()).chain([pointer]);
        let mut entries = locations.flat_map(Path::ancestors).flat_map(|path| self.list_entry_files(path));
        let is_accepted = entries.all(|entry| match fs::read(entry) {
            Ok(contents) => decode_paths(&contents).contains(&target),
            Err(error) => error.kind() == ErrorKind::NotFound,
        });
        drop(entries);
        self.accepted_targets.extend(is_accepted.then_some(target));
        is_accepted
    }

    /// Creates the entries of those `roots` that have none.
    pub fn record_writable_roots<'p>(&self, roots: impl Iterator<Item = &'p PathBuf>) -> io::Result<()> {
        for entry in roots.flat_map(|root| self.list_entry_files(root)).filter(|entry| !entry.exists()) {
            DirBuilder::new().recursive(true).mode(0o700).create(self.directory)?;
            let mut file = tempfile::NamedTempFile::new_in(self.directory)?;
            file.write_all(&encode_paths(&self.accepted_targets))?;
            match file.persist_noclobber(entry) {
                Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => return Err(failure.error),
                _ => {}
            }
        }
        Ok(())
    }

    /// One entry by path, and one that survives a rename. Inode numbers alone are unstable on some file systems.
    fn list_entry_files(&self, path: &Path) -> Vec<PathBuf> {
        let by_inode = path.symlink_metadata().ok().and_then(|metadata| {
            let birth_time = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
            Some(format!("{}-{}", metadata.ino(), birth_time.as_nanos()))
        });
        let names = by_inode.into_iter().chain([sha256_hex(path.as_os_str().as_bytes())]);
        names.map(|name| self.directory.join(name)).collect()
    }
}
