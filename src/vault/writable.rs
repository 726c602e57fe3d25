//! The directories that an agent may write. muse runs nothing from them, and follows no symlink in them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use crate::error::{Cause, Error, Result};
use crate::fs::resolve_real_path;

const MAX_SYMLINKS: usize = 40;

pub struct WritableDirectories {
    /// Where relative paths start.
    root: PathBuf,
    directories: Vec<PathBuf>,
}

impl WritableDirectories {
    pub fn new(root: &Path, directories: Vec<PathBuf>) -> Self {
        Self { root: root.to_owned(), directories }
    }

    pub fn get_root(&self) -> &Path {
        &self.root
    }

    /// Also true if an ancestor of `path` is writable, since the agent could replace a symlink there.
    pub fn contains_path(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.contains_real_path(&resolve_real_path(&self.root, ancestor)))
    }

    fn contains_real_path(&self, path: &Path) -> bool {
        self.directories.iter().any(|directory| path.starts_with(directory))
    }

    /// Resolves the symlinks in `path`. Fails at one that is in a writable directory.
    pub fn resolve_trusted_symlinks(&self, path: &Path) -> Result<PathBuf> {
        let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
        let mut remaining = std::path::absolute(in_home.as_deref().unwrap_or(path)).cause(|| "can't use that path")?;
        let (mut real, mut symlink_count) = (PathBuf::new(), 0);
        loop {
            let mut parts = remaining.components();
            match parts.next() {
                None => return Ok(real),
                Some(Component::ParentDir) => drop(real.pop()),
                Some(Component::CurDir) => {}
                Some(part) => real.push(part),
            }
            remaining = parts.as_path().to_owned();
            let Ok(target) = real.read_link() else { continue };
            let symlink = crate::text::visible(&real.to_string_lossy()).to_string();
            if self.contains_real_path(&real) {
                return Err(Error::usage(format!(
                    "{symlink} is a symbolic link, in a folder that the agent can write"
                ))
                .help("if you made the link, name the place that it leads to; otherwise remove it"));
            }
            symlink_count += 1;
            if symlink_count > MAX_SYMLINKS {
                return Err(Error::usage(format!("the symbolic link {symlink} leads in a circle")).help("name a file"));
            }
            real.pop();
            remaining = target.join(remaining);
        }
    }

    /// `search_path` without its relative and writable entries, such as a project's `.venv/bin`.
    pub fn filter_search_path(&self, search_path: &OsStr) -> OsString {
        let is_safe = |directory: &PathBuf| directory.is_absolute() && !self.contains_path(directory);
        let filtered = env::join_paths(env::split_paths(search_path).filter(is_safe)).unwrap_or_default();
        // An empty `PATH` would mean the working directory.
        if filtered.is_empty() { "/usr/bin:/bin".into() } else { filtered }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_path_loses_writable_and_relative_entries() {
        let writable = WritableDirectories::new(Path::new("/project"), vec!["/project".into(), "/cache".into()]);
        assert_eq!(writable.filter_search_path("/project/.venv/bin:bin:/opt/bin:/cache/bin".as_ref()), "/opt/bin");
        assert_eq!(writable.filter_search_path(".".as_ref()), "/usr/bin:/bin");
    }

    #[test]
    fn only_a_symlink_outside_the_writable_directories_is_followed() {
        let directory = tempfile::tempdir().unwrap();
        let base = directory.path().canonicalize().unwrap();
        let root = base.join("project");
        std::fs::create_dir(&root).unwrap();
        for parent in [&base, &root] {
            std::os::unix::fs::symlink("target", parent.join("symlink")).unwrap();
        }
        let writable = WritableDirectories::new(&root, vec![root.clone()]);
        assert_eq!(writable.resolve_trusted_symlinks(&base.join("symlink")).unwrap(), base.join("target"));
        let error = writable.resolve_trusted_symlinks(&root.join("symlink")).unwrap_err();
        assert!(error.message.contains("the agent can write"), "{error}");
    }
}
