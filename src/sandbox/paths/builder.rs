//! The operations from which a [`Layout`] is built.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::layout::{Access, Layout};
use super::locked::{describe_locked_path, find_locked_path};
use crate::error::{Cause, Error, Result};
use crate::fs::reject_symlinks;

pub struct LayoutBuilder {
    pub layout: Layout,
    /// The user's home directory, in canonical form.
    pub real_home: Option<PathBuf>,
    /// Paths whose mode prevented a check for secrets.
    locked_paths: BTreeSet<PathBuf>,
}

impl LayoutBuilder {
    /// Creates `agent_home`, which is the only tree at first.
    pub fn new(agent_home: &Path) -> Result<Self> {
        let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(agent_home);
        let canonical = created.and_then(|()| agent_home.canonicalize());
        let mut layout = Layout {
            agent_home: canonical.cause(|| format!("can't make the agent's home {}", agent_home.display()))?,
            working_directory: std::env::current_dir().cause(|| "can't find the working folder")?,
            ..Layout::default()
        };
        layout.trees.insert(layout.agent_home.clone(), Access::Write);
        let real_home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        Ok(Self { layout, real_home, locked_paths: BTreeSet::new() })
    }

    /// Fails if the agent could unlock an unchecked path, or if the working directory is not in the layout.
    pub fn finish_layout(self, project: &Path) -> Result<Layout> {
        let mut layout = self.layout;
        if let Some(path) = self.locked_paths.iter().find(|path| layout.get_access(path) == Some(Access::Write)) {
            return Err(describe_locked_path(path));
        }
        layout.remove_redundant_entries();
        if layout.get_access(&layout.working_directory).is_none() {
            return Err(Error::failed(format!("{} is outside the sandbox", layout.working_directory.display()))
                .help(format!("run this in {}, or add the folder to `[exec] readable`", project.display())));
        }
        Ok(layout)
    }

    pub fn allow_configured_paths(&mut self, paths: &[PathBuf], access: Access) -> Result<()> {
        for path in paths {
            reject_symlinks(path)?;
            if !path.exists() {
                self.layout.notes.push(format!("{} is in `[exec]` but doesn't exist", path.display()));
                continue;
            }
            let real = path.clone();
            if real.parent().is_none() || real.starts_with("/proc") {
                return Err(Error::failed(format!("the sandbox can't open {}", real.display()))
                    .help("in `[exec]`, name the folders that the agent needs"));
            }
            self.add_home_symlink(&real);
            let granted = self.layout.trees.entry(real).or_insert(access);
            *granted = access.max(*granted);
        }
        Ok(())
    }

    /// Opens a path for reading, if it exists, and returns its canonical form.
    pub fn allow_reading(&mut self, path: &Path) -> Option<PathBuf> {
        let (real, symlinks) = self.layout.resolve_path(path).filter(|(real, _)| !self.is_too_broad(real))?;
        self.layout.symlinks.extend(symlinks);
        self.layout.trees.entry(real.clone()).or_insert(Access::Read);
        Some(real)
    }

    /// Whether `directory` contains the user's home or a shared temporary directory, or is in /proc or /dev.
    pub fn is_too_broad(&self, directory: &Path) -> bool {
        let mut shared_roots = self.real_home.as_deref().into_iter().chain(["/tmp", "/run", "/var/tmp"].map(Path::new));
        shared_roots.any(|root| root.starts_with(directory))
            || directory.starts_with("/proc")
            || directory.starts_with("/dev")
    }

    pub fn hide_path(&mut self, path: &Path) {
        match path.canonicalize() {
            Ok(real) => drop(self.layout.hidden.insert(real)),
            Err(_) => self.record_if_locked(path),
        }
    }

    /// For a path that seems to be absent.
    pub fn record_if_locked(&mut self, path: &Path) {
        self.locked_paths.extend(find_locked_path(path));
    }

    pub fn protect_path(&mut self, path: &Path) {
        self.layout.protected.extend(self.layout.resolve_path(path).map(|(real, _)| real));
    }

    /// Lets `~/name` mean inside what it means outside.
    pub fn add_home_symlink(&mut self, real: &Path) {
        if let Some(relative) = self.real_home.as_ref().and_then(|home| real.strip_prefix(home).ok()) {
            self.layout.home_symlinks.insert(relative.to_owned(), Some(real.to_owned()));
        }
    }
}
