//! Finds the repository that contains a project.

use std::fs;
use std::path::{Path, PathBuf};

use super::config::parse_sections;
use super::directories::{find_worktree_entry, read_git_entry, resolve_git_entry};
use crate::sandbox::untrusted_file::read_settings;

pub struct Repository {
    /// The directory that contains `.git`.
    pub work_tree: PathBuf,
    /// This work tree's own git directory.
    pub git_directory: PathBuf,
    /// The git directory that all work trees share.
    pub common_directory: PathBuf,
    /// Set if the git directory does not point back, so that an agent may have chosen it.
    pub unconfirmed: Option<UnconfirmedPointer>,
}

pub struct UnconfirmedPointer {
    /// The path in `.git`, with its symlinks unresolved.
    pub written_target: PathBuf,
    /// Whether the git directory is bare, or belongs to another work tree.
    pub is_foreign: bool,
}

/// Like [`find_repository`], and also follows a `.git` symlink and the `.git` file of `--separate-git-dir`.
pub fn find_project_repository(project: &Path) -> Option<Repository> {
    find_repository(project).or_else(|| {
        let (work_tree, _) = find_git_entry(project)?;
        let written_target = read_git_entry(&work_tree.join(".git"))?;
        let git_directory = written_target.canonicalize().ok().filter(|it| is_common_directory(it))?;
        let is_foreign = read_core_value(&git_directory, "bare").is_none_or(|value| value != "false")
            || find_submodule_work_tree(&git_directory).is_some_and(|configured| configured != work_tree)
            || git_directory.ends_with(".git");
        Some(Repository {
            work_tree: work_tree.into(),
            common_directory: git_directory.clone(),
            git_directory,
            unconfirmed: Some(UnconfirmedPointer { written_target, is_foreign }),
        })
    })
}

/// The nearest directory with a `.git` entry, and the metadata of that entry.
fn find_git_entry(project: &Path) -> Option<(&Path, fs::Metadata)> {
    project.ancestors().find_map(|directory| Some((directory, fs::symlink_metadata(directory.join(".git")).ok()?)))
}

fn is_common_directory(directory: &Path) -> bool {
    directory.join("objects").is_dir() && directory.join("HEAD").is_file()
}

/// `project` is canonical. The agent can rewrite a `.git` file, so one counts only if its git directory points back.
pub fn find_repository(project: &Path) -> Option<Repository> {
    let (work_tree, metadata) = find_git_entry(project)?;
    let entry = work_tree.join(".git");
    if metadata.is_dir() {
        let (git_directory, common_directory) = (entry.clone(), entry);
        return Some(Repository { work_tree: work_tree.into(), git_directory, common_directory, unconfirmed: None });
    }
    let git_directory = resolve_git_entry(&entry).filter(|it| entry.is_file() && !it.starts_with(work_tree))?;
    let common_directory = if git_directory.join("gitdir").exists() {
        // Derived from the path, because the agent can rewrite `commondir`.
        let worktrees = git_directory.parent().filter(|parent| parent.ends_with("worktrees"))?;
        worktrees.parent().filter(|_| find_worktree_entry(&git_directory) == Some(entry))?.to_owned()
    } else {
        (find_submodule_work_tree(&git_directory)? == work_tree).then(|| git_directory.clone())?
    };
    is_common_directory(&common_directory).then(|| Repository {
        work_tree: work_tree.into(),
        git_directory,
        common_directory,
        unconfirmed: None,
    })
}

/// The canonical form of `core.worktree`.
fn find_submodule_work_tree(git_directory: &Path) -> Option<PathBuf> {
    git_directory.join(read_core_value(git_directory, "worktree")?).canonicalize().ok()
}

fn read_core_value(git_directory: &Path, key: &str) -> Option<String> {
    let sections = parse_sections(&read_settings(&git_directory.join("config")).ok()?)?;
    let core_sections = sections.iter().filter(|section| section.header.eq_ignore_ascii_case("[core]"));
    core_sections.flat_map(|section| &section.entries).rev().find_map(|entry| entry.get_value(key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_git_file_counts_only_if_its_directory_points_back() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        for (path, contents) in [
            ("main.git/HEAD", ""),
            ("main.git/objects/placeholder", ""),
            ("main.git/config", "[core]\n\tworkTree=\"../sub#module\"\n"),
            ("main.git/worktrees/linked/gitdir", "../../../linked/.git\n"),
            ("linked/.git", "gitdir: ../main.git/worktrees/linked\n"),
            ("sub#module/.git", "gitdir: ../main.git\n"),
            ("copied-linked/.git", "gitdir: ../main.git/worktrees/linked\n"),
            ("copied-submodule/.git", "gitdir: ../main.git\n"),
        ] {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), contents).unwrap();
        }
        let found = ["linked", "sub#module", "copied-linked", "copied-submodule"]
            .map(|name| find_repository(&root.join(name)).map(|repository| repository.common_directory));
        assert_eq!(found, [Some(root.join("main.git")), Some(root.join("main.git")), None, None]);
    }
}
