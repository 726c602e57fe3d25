//! Reads the user's files and directories. Copies, unlike symlinks, can be masked, and no agent skips them.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::document::Format;
use super::masking::{has_unmaskable_credential, mask_credentials};
use super::setup::CopiedFile;
use crate::error::{Error, Result};
use crate::sandbox::paths::builder::LayoutBuilder;
use crate::sandbox::paths::layout::Access;
use crate::sandbox::secret_detector::SecretDetector;
use crate::sandbox::untrusted_file::{SymlinkPolicy, list_directory, open_regular_file};

const MAX_ENTRY_COUNT: usize = 20_000;
const MAX_TOTAL_BYTES: usize = 256 << 20;
/// A larger file is linked.
const MAX_COPIED_BYTES: u64 = 1 << 20;
const LINKED_NAMES: [&str; 3] = ["node_modules", ".venv", "venv"];
/// Codex installs its built-in skills in `.system`.
const SKIPPED_NAMES: [&str; 3] = [".git", "__pycache__", ".system"];
const TEXT_EXTENSIONS: [&str; 12] = ["md", "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "lua"];

pub struct Copier<'a> {
    pub builder: &'a mut LayoutBuilder,
    pub detector: &'a SecretDetector<'a>,
    /// By their path in the agent's home.
    pub files: BTreeMap<PathBuf, CopiedFile>,
    /// Originals that the agent could read, and that are hidden once they have been copied.
    pub exposed_originals: Vec<PathBuf>,
    entry_count: usize,
    byte_count: usize,
}

impl<'a> Copier<'a> {
    pub fn new(builder: &'a mut LayoutBuilder, detector: &'a SecretDetector<'a>) -> Self {
        Self { builder, detector, files: BTreeMap::new(), exposed_originals: Vec::new(), entry_count: 0, byte_count: 0 }
    }

    /// The canonical form of `path`, unless it is missing or the agent could redirect it.
    pub fn canonicalize_path(&self, path: &Path) -> Option<PathBuf> {
        self.builder.layout.resolve_path(path).map(|(real, _)| real)
    }

    /// Like [`Self::canonicalize_path`], and also `None` for a hidden path or a whole home directory.
    pub fn resolve_source(&self, path: &Path) -> Option<PathBuf> {
        let real = self.canonicalize_path(path)?;
        let is_hidden = real.ancestors().any(|ancestor| self.builder.layout.hidden.contains(ancestor));
        (!is_hidden && !self.builder.is_too_broad(&real)).then_some(real)
    }

    pub fn copy_path(&mut self, source: &Path, destination: &Path) -> Result<()> {
        self.resolve_source(source).map_or(Ok(()), |real| self.copy_entry(&real, destination, &mut Vec::new()))
    }

    /// Makes `source` readable, at its own path and at `destination`.
    pub fn link_path(&mut self, source: &Path, destination: &Path) {
        if let Some(real) = self.resolve_source(source).and_then(|_| self.builder.allow_reading(source)) {
            self.builder.layout.home_symlinks.insert(destination.to_owned(), Some(real));
        }
    }

    /// Tells the user what the copy of `real` lacks, and hides the original where it is read-only.
    pub fn report_credentials(&mut self, real: &Path, note: String) {
        let layout = &mut self.builder.layout;
        if !layout.notes.contains(&note) {
            layout.notes.push(note);
        }
        if layout.get_access(real) == Some(Access::Read) && !layout.trees.contains_key(real) {
            self.exposed_originals.push(real.to_owned());
        }
    }

    /// `parents` are the canonical directories that are being copied, the outermost first.
    fn copy_entry(&mut self, real: &Path, destination: &Path, parents: &mut Vec<PathBuf>) -> Result<()> {
        self.entry_count += 1;
        if self.entry_count > MAX_ENTRY_COUNT || self.byte_count > MAX_TOTAL_BYTES {
            let directory = parents.first().map_or(real, PathBuf::as_path).display();
            let limit = format!("{MAX_ENTRY_COUNT} entries or {} MiB", MAX_TOTAL_BYTES >> 20);
            return Err(Error::failed(format!("with {directory}, the coding agents' files exceed {limit}"))
                .help("name what the agent doesn't need in `[exec] hide`"));
        }
        if !real.is_dir() {
            self.copy_file(real, destination);
            return Ok(());
        }
        parents.push(real.to_owned());
        for entry in list_directory(real) {
            let (path, name) = (entry.path(), entry.file_name());
            let Some(child) = self.resolve_source(&path) else { continue };
            if SKIPPED_NAMES.iter().any(|skipped| name == *skipped) || parents.contains(&child) {
                continue;
            }
            if child != path && !self.may_follow_symlink(&child, parents) {
                let note = format!("did not copy {}, a symlink out of its directory", path.display());
                self.builder.layout.notes.push(note);
            } else if name == ".env" || name == ".env.local" {
                self.report_credentials(&child, format!("did not copy {}, which may hold credentials", path.display()));
            } else if LINKED_NAMES.iter().any(|linked| name == *linked) {
                self.link_path(&child, &destination.join(name));
            } else {
                self.copy_entry(&child, &destination.join(name), parents)?;
            }
        }
        parents.pop();
        Ok(())
    }

    /// The user chooses each skill, but its author chooses the symlinks inside it, which could lead to a credential.
    fn may_follow_symlink(&self, target: &Path, parents: &[PathBuf]) -> bool {
        parents.get(1).is_none_or(|skill| target.starts_with(skill))
            || self.builder.layout.get_access(target).is_some()
            || (is_script_or_markdown(target) && target.is_file())
    }

    fn copy_file(&mut self, real: &Path, destination: &Path) {
        let (contents, is_executable) = match read_source(real, MAX_COPIED_BYTES) {
            Ok(result) => result,
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => return self.link_path(real, destination),
            Err(error) => return self.builder.layout.notes.push(format!("did not copy {}: {error}", real.display())),
        };
        let masked = mask_credentials(&contents, Format::from_path(real).is_some(), self.detector);
        if has_unmaskable_credential(&masked, self.detector) {
            return self.report_credentials(real, format!("did not copy {}, which holds a credential", real.display()));
        }
        if masked != contents {
            self.report_credentials(real, format!("masked credentials in the agent's copy of {}", real.display()));
        }
        self.byte_count += masked.len();
        self.files.insert(destination.to_owned(), CopiedFile { contents: masked, is_executable });
    }
}

pub fn is_script_or_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| TEXT_EXTENSIONS.iter().any(|known| extension == *known))
}

/// The contents of the regular file at the canonical path `real`, and whether it is executable.
pub fn read_source(real: &Path, max_bytes: u64) -> io::Result<(Vec<u8>, bool)> {
    let (file, metadata) = open_regular_file(real, OFlags::RDONLY, SymlinkPolicy::RejectAll)?;
    if metadata.len() > max_bytes {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut contents = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(max_bytes).read_to_end(&mut contents)?;
    Ok((contents, metadata.mode() & 0o111 != 0))
}
