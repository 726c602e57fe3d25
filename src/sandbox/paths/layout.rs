//! The path policy that every back end enforces: an allowlist of directory trees, less what is hidden in them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::agents::AgentSetup;

const MAX_SYMLINKS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone)]
pub enum Replacement {
    /// Read-only.
    Contents(Vec<u8>),
    /// Writable, and stored at this path.
    PrivateCopy(PathBuf),
}

/// The contents of the copied git config files.
#[derive(Clone, Default)]
pub struct GitSettings {
    /// File N is to be named `gitconfig-N`. File 0 serves as the system's.
    pub files: Vec<String>,
    /// Empty if the user has no global settings.
    pub global: String,
}

/// Every path in it is canonical. The default opens nothing, and serves where nothing is confined.
#[derive(Clone, Default)]
pub struct Layout {
    /// Parents come before their children.
    pub(in crate::sandbox) trees: BTreeMap<PathBuf, Access>,
    /// The symlinks on the way to them, with their contents.
    pub(in crate::sandbox) symlinks: BTreeMap<PathBuf, PathBuf>,
    pub(in crate::sandbox) hidden: BTreeSet<PathBuf>,
    /// The files in `hidden` that are there only because they contain a stored secret.
    pub(in crate::sandbox) secret_files: BTreeSet<PathBuf>,
    /// Lie in a writable tree, and are read-only where the level can do that.
    pub(in crate::sandbox) protected: BTreeSet<PathBuf>,
    /// Paths in `hide` that don't exist yet.
    pub(in crate::sandbox) hidden_once_created: Vec<PathBuf>,
    /// What the agent sees in place of these files, where the level can do that.
    pub(in crate::sandbox) replaced: BTreeMap<PathBuf, Replacement>,
    /// Whether git's skip-worktree bit is set on hidden paths.
    pub(in crate::sandbox) has_skipped_paths: bool,
    /// The directory that holds each [`Replacement::PrivateCopy`].
    pub(in crate::sandbox) private_copies: Option<PathBuf>,
    pub(in crate::sandbox) working_directory: PathBuf,
    pub(in crate::sandbox) agent_home: PathBuf,
    /// Symlinks from the agent's home to what is open in the real one. `None` removes an earlier session's.
    pub(super) home_symlinks: BTreeMap<PathBuf, Option<PathBuf>>,
    /// The files for the coding agents in `[exec.agents]`.
    pub(super) agents: AgentSetup,
    pub(super) git_settings: GitSettings,
    /// The CA files that the user's tool settings name.
    pub(in crate::sandbox) ca_files: Vec<PathBuf>,
    /// What the user should hear about.
    pub notes: Vec<String>,
}

impl Layout {
    /// What the agent may do at a canonical path.
    pub(in crate::sandbox) fn get_access(&self, path: &Path) -> Option<Access> {
        let is_hidden = path.ancestors().any(|directory| self.hidden.contains(directory));
        path.ancestors().filter_map(|directory| self.trees.get(directory).copied()).max().filter(|_| !is_hidden)
    }

    pub fn get_agent_home(&self) -> &Path {
        &self.agent_home
    }

    /// Whether the agent can write the absolute `path`, or a symlink on the way to it.
    pub(in crate::sandbox) fn can_redirect_or_write(&self, path: &Path) -> bool {
        self.resolve_path(path).is_none_or(|(real, _)| self.get_access(&real) == Some(Access::Write))
    }

    /// The canonical path and the symlinks that lead to it. `None` if it is missing, or the agent could redirect it.
    pub(super) fn resolve_path(&self, path: &Path) -> Option<(PathBuf, Vec<(PathBuf, PathBuf)>)> {
        let (mut real, mut symlinks) = (PathBuf::new(), Vec::new());
        let mut rest = self.working_directory.join(path);
        loop {
            let mut components = rest.components();
            let Some(next) = components.next() else { return Some((real, symlinks)) };
            let mut after = components.as_path().to_owned();
            if next == Component::ParentDir {
                real.pop();
            } else if next != Component::CurDir {
                real.push(next);
                if next != Component::RootDir
                    && !self.trees.contains_key(&real)
                    && fs::symlink_metadata(&real).ok()?.is_symlink()
                {
                    if self.get_access(&real) == Some(Access::Write) || symlinks.len() == MAX_SYMLINKS {
                        return None;
                    }
                    let target = fs::read_link(&real).ok()?;
                    after = target.join(after);
                    symlinks.push((real.clone(), target));
                    real.pop();
                }
            }
            rest = after;
        }
    }

    /// The writable trees, without the agent's home.
    pub(in crate::sandbox) fn list_writable_roots(&self) -> impl Iterator<Item = &PathBuf> {
        let trees = self.trees.iter().filter(|(path, access)| **access == Access::Write && **path != self.agent_home);
        trees.map(|(path, _)| path)
    }

    /// Drops what changes nothing, since each entry costs a mount or a rule.
    pub(super) fn remove_redundant_entries(&mut self) {
        let hidden = std::mem::take(&mut self.hidden);
        let within_hidden = |path: &Path| path.ancestors().any(|directory| hidden.contains(directory));
        for (path, access) in std::mem::take(&mut self.trees) {
            if !within_hidden(&path) && self.get_access(&path) < Some(access) {
                self.trees.insert(path, access);
            }
        }
        for path in hidden {
            if self.get_access(&path).is_some() {
                self.hidden.insert(path);
            }
        }
        let protected = std::mem::take(&mut self.protected);
        self.protected = protected.into_iter().filter(|path| self.get_access(path) == Some(Access::Write)).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_layout() -> Layout {
        let trees =
            [("/a", Access::Read), ("/a/b", Access::Write), ("/a/b/c", Access::Read), ("/a/key/d", Access::Write)];
        Layout {
            trees: trees.map(|(path, access)| (path.into(), access)).into(),
            hidden: ["/a/key", "/unreachable"].map(PathBuf::from).into(),
            ..Layout::default()
        }
    }

    #[test]
    fn the_widest_tree_applies_unless_the_path_is_hidden() {
        let accesses = ["/a/file", "/a/b/c/file", "/a/key/d", "/ab"].map(|it| create_layout().get_access(it.as_ref()));
        assert_eq!(accesses, [Some(Access::Read), Some(Access::Write), None, None]);
    }

    #[test]
    fn entries_without_effect_are_removed() {
        let mut layout = create_layout();
        layout.remove_redundant_entries();
        assert_eq!(Vec::from_iter(layout.trees.keys()), ["/a", "/a/b"].map(Path::new));
        assert_eq!(Vec::from_iter(&layout.hidden), [Path::new("/a/key")]);
    }
}
