//! Walks directories, and reads the files that changed since the last scan.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::context::{ScanContext, ScanPhase};
use super::quoting::quote_path;
use super::tracked::TrackedPaths;
use crate::error::{Error, Result};
use crate::sandbox::git::{find_enclosing_git_directory, is_object_store};
use crate::sandbox::paths::Access;
use crate::sandbox::walk::{DirectoryIndex, has_generated_name, is_generated_directory};

/// These can have thousands of subdirectories, so they are not searched for `.env` files.
const LARGE_GENERATED_DIRECTORIES: [&str; 3] = ["node_modules", "target", "vendor"];

/// What to scan. Each `directory` is canonical.
#[derive(Clone)]
pub enum Root {
    /// Every file at any depth.
    Tree(PathBuf),
    /// Only `.env` files, down to `max_depth`: the directory is not the project's, and may be a whole home directory.
    EnvFiles { directory: PathBuf, max_depth: usize },
    /// A file, a symlink or a whole directory in an object store.
    Entry(PathBuf),
}

#[derive(Default)]
pub struct Findings {
    /// Canonical.
    pub secret_files: BTreeSet<PathBuf>,
    /// Paths for which permission was denied.
    pub unreadable_paths: Vec<PathBuf>,
    /// The canonical `objects` directories of git repositories.
    pub object_stores: BTreeSet<PathBuf>,
}

struct Walker<'s, 'a> {
    context: &'s mut ScanContext<'a>,
    index: &'s mut DirectoryIndex,
    findings: Findings,
    tree_roots: Vec<PathBuf>,
    pending_directories: Vec<PathBuf>,
    visited_directories: HashSet<u64>,
    generated_directories: Vec<PathBuf>,
    tracked_paths: TrackedPaths,
}

pub fn scan_files(
    context: &mut ScanContext,
    index: &mut DirectoryIndex,
    roots: &[Root],
    remembered: &BTreeSet<PathBuf>,
) -> Result<Findings> {
    let mut walker = Walker {
        context,
        index,
        findings: Findings::default(),
        tree_roots: Vec::new(),
        pending_directories: Vec::new(),
        visited_directories: HashSet::new(),
        generated_directories: Vec::new(),
        tracked_paths: TrackedPaths::default(),
    };
    for root in roots {
        match root {
            Root::Tree(directory) => walker.tree_roots.push(directory.clone()),
            Root::EnvFiles { directory, max_depth } => walker.scan_env_files(directory, *max_depth)?,
            Root::Entry(path) if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) => {
                walker.pending_directories.extend(path.canonicalize());
            }
            Root::Entry(path) => walker.follow_symlink(path)?,
        }
    }
    walker.pending_directories.extend(walker.tree_roots.clone());
    while let Some(directory) = walker.pending_directories.pop() {
        walker.scan_directory(&directory)?;
    }
    remembered.iter().try_for_each(|path| walker.scan_path(path))?;
    walker.search_generated_directories(remembered)?;
    Ok(walker.findings)
}

impl Walker<'_, '_> {
    fn scan_directory(&mut self, directory: &Path) -> Result<()> {
        let signature = sign_directory(directory);
        if !self.visited_directories.insert(signature) {
            return Ok(());
        }
        // A build tool may not have written its marker yet, so during a run no directory becomes permanently scanned.
        if self.context.phase == ScanPhase::BeforeRun || self.context.cache.contains(signature) {
            self.context.cache.insert(Some(signature));
        }
        for entry in self.list_directory(directory)? {
            match entry.file_type() {
                Ok(file_type) if file_type.is_dir() => self.enqueue_directory(entry.path())?,
                Ok(file_type) if file_type.is_symlink() => self.follow_symlink(&entry.path())?,
                _ => match entry.metadata() {
                    Ok(metadata) => self.scan_file(&metadata, || entry.path())?,
                    Err(cause) => self.handle_error(&entry.path(), &cause)?,
                },
            }
        }
        Ok(())
    }

    fn enqueue_directory(&mut self, directory: PathBuf) -> Result<()> {
        let is_object_store = is_object_store(&directory);
        if is_object_store {
            self.findings.object_stores.insert(directory.clone());
        }
        // A directory that was scanned before stays scanned, whatever marker the agent has added since.
        if self.context.cache.contains(sign_directory(&directory)) {
            self.pending_directories.push(directory);
        } else if is_generated_directory(&directory)
            && find_enclosing_git_directory(&directory).is_none()
            && !self.tracked_paths.has_tracked_files(self.context, &directory)
        {
            self.scan_generated_directory(&directory)?;
            self.generated_directories.push(directory);
        } else if !is_object_store {
            self.pending_directories.push(directory);
        }
        Ok(())
    }

    /// Scans where a user would keep settings: a marker can also be in a source directory, as after `python -m venv .`.
    fn scan_generated_directory(&mut self, directory: &Path) -> Result<()> {
        if has_generated_name(directory) {
            let is_large = LARGE_GENERATED_DIRECTORIES.iter().any(|name| directory.ends_with(name));
            let is_root = |ancestor: &Path| self.tree_roots.iter().any(|root| root == ancestor);
            return match directory.ancestors().position(is_root) {
                Some(depth @ 1..=2) if !is_large => self.scan_env_files(directory, 2 - depth),
                _ => Ok(()),
            };
        }
        for entry in self.list_directory(directory)? {
            let path = entry.path();
            if !entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
                self.scan_path(&path)?;
            } else if !has_generated_name(&path) {
                self.scan_env_files(&path, 0)?;
            }
        }
        Ok(())
    }

    fn follow_symlink(&mut self, symlink: &Path) -> Result<()> {
        match symlink.canonicalize() {
            Ok(target) if target.is_dir() => {
                if is_object_store(symlink) {
                    self.findings.object_stores.insert(target);
                } else if symlink.ends_with(".git") || self.tree_roots.iter().any(|root| target.starts_with(root)) {
                    self.enqueue_directory(target)?;
                }
                Ok(())
            }
            _ => self.scan_path(symlink),
        }
    }

    /// Scans the file that `path` resolves to, if any.
    fn scan_path(&mut self, path: &Path) -> Result<()> {
        match path.canonicalize().and_then(|file| Ok((file.metadata()?, file))) {
            Ok((metadata, file)) => self.scan_file(&metadata, || file),
            Err(cause) => self.handle_error(path, &cause),
        }
    }

    /// `get_path` is lazy because nearly every file is cached.
    fn scan_file(&mut self, metadata: &Metadata, get_path: impl FnOnce() -> PathBuf) -> Result<()> {
        let signature = self.context.settings.cache_key.sign_metadata(metadata);
        if !metadata.is_file() || metadata.len() == 0 || self.context.cache.confirm(signature) {
            return Ok(());
        }
        let path = get_path();
        if self.context.layout.get_access(&path).is_none() || self.findings.secret_files.contains(&path) {
            return Ok(());
        }
        self.context.progress.count_item();
        match self.context.detector.file_contains_secret(&path) {
            Ok(true) => drop(self.findings.secret_files.insert(path)),
            Ok(false) => self.context.cache.insert(signature),
            Err(cause) => self.handle_error(&path, &cause)?,
        }
        Ok(())
    }

    fn scan_env_files(&mut self, directory: &Path, max_depth: usize) -> Result<()> {
        for entry in self.list_directory(directory)? {
            let name = entry.file_name();
            let (name, path) = (name.as_bytes(), entry.path());
            if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
                if max_depth > 0 && !name.starts_with(b".") && !is_generated_directory(&path) {
                    self.scan_env_files(&path, max_depth - 1)?;
                }
            } else if name.starts_with(b".env") || name.ends_with(b".env") {
                self.scan_path(&path)?;
            }
        }
        Ok(())
    }

    /// Searches the skipped directories for remembered files that have moved, and for hard links to secret files.
    fn search_generated_directories(&mut self, remembered: &BTreeSet<PathBuf>) -> Result<()> {
        let missing_files = remembered.iter().filter(|path| !self.findings.secret_files.contains(*path));
        let signatures = missing_files.map(|path| (path, Some(self.context.settings.cache_key.sign(path))));
        let mut unsearched: Vec<_> = signatures.collect();
        // One search for each disappearance is enough.
        unsearched.retain(|(_, signature)| !self.context.cache.confirm(*signature));
        let names: HashSet<&OsStr> = unsearched.iter().filter_map(|(path, _)| path.file_name()).collect();
        let secret_files = self.findings.secret_files.iter().flat_map(fs::metadata);
        let inodes: HashSet<u64> = secret_files.filter(|file| file.nlink() > 1).map(|file| file.ino()).collect();
        if names.is_empty() && inodes.is_empty() {
            return Ok(());
        }
        if !inodes.is_empty() {
            // The agent can link a project's file to its home or a cache.
            let trees = self.context.layout.trees.iter().filter(|(_, access)| **access == Access::Write);
            self.generated_directories.extend(trees.map(|(path, _)| path.clone()).filter(|path| path.is_dir()));
        }
        let unreadable_count = self.findings.unreadable_paths.len();
        while let Some(directory) = self.generated_directories.pop() {
            for entry in self.list_directory(&directory)? {
                if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
                    self.generated_directories.push(entry.path());
                } else if names.contains(&*entry.file_name()) || inodes.contains(&entry.ino()) {
                    self.scan_path(&entry.path())?;
                }
            }
        }
        if self.findings.unreadable_paths.len() == unreadable_count {
            unsearched.into_iter().for_each(|(_, signature)| self.context.cache.insert(signature));
        }
        Ok(())
    }

    /// Empty for a directory that the agent can't see.
    fn list_directory(&mut self, directory: &Path) -> Result<Vec<DirEntry>> {
        if self.context.layout.get_access(directory).is_none() {
            return Ok(Vec::new());
        }
        let entries = self.index.read_entries(directory);
        // The agent may have replaced a component with a symlink that leads out of the project.
        if self.context.phase == ScanPhase::DuringRun && !directory.canonicalize().is_ok_and(|real| real == directory) {
            return Ok(Vec::new());
        }
        entries.or_else(|cause| self.handle_error(directory, &cause).map(|()| Vec::new()))
    }

    fn handle_error(&mut self, path: &Path, cause: &io::Error) -> Result<()> {
        match cause.kind() {
            _ if self.context.phase == ScanPhase::DuringRun => {}
            ErrorKind::PermissionDenied => self.findings.unreadable_paths.push(path.to_owned()),
            ErrorKind::NotFound | ErrorKind::NotADirectory => {}
            _ if cause.raw_os_error() == Some(libc::ELOOP) => {}
            _ => {
                return Err(Error::failed(format!("can't scan {} for credentials: {cause}", quote_path(path)))
                    .help("repair or remove it, or with namespaces name its directory in `[exec] hide`"));
            }
        }
        Ok(())
    }
}

/// Independent of the stored secrets, so that it survives a rotation.
fn sign_directory(directory: &Path) -> u64 {
    let digest = ring::digest::digest(&ring::digest::SHA256, directory.as_os_str().as_bytes());
    u64::from_le_bytes(digest.as_ref().as_chunks().0[0])
}
