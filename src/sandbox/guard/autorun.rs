//! The project files that editors, shells, package managers and coding agents run without being asked.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::files::RawPath;
use crate::sandbox::untrusted_file::{FileStamp, get_stamp, list_directory};

/// Names of files, and of directories whose every file counts.
const NAMES: &[&str] = &[
    ".aider.conf.yml",
    ".devcontainer",
    ".devcontainer.json",
    ".dir-locals.el",
    ".direnv",
    ".envrc",
    ".exrc",
    ".gdbinit",
    ".githooks",
    ".husky",
    ".lazy.lua",
    ".lefthook.yml",
    ".lldbinit",
    ".mcp.json",
    ".mise.local.toml",
    ".mise.toml",
    ".npmrc",
    ".nvim.lua",
    ".nvimrc",
    ".pnpmfile.cjs",
    ".pre-commit-config.yaml",
    ".vimrc",
    ".yarnrc",
    ".yarnrc.yml",
    "lefthook-local.yml",
    "lefthook.yml",
    "mise.local.toml",
    "mise.toml",
    "opencode.json",
    "opencode.jsonc",
    "rust-toolchain",
    "rust-toolchain.toml",
];

/// Directories in which only the entries with these prefixes count.
const DIRECTORIES: &[(&str, &[&str])] = &[
    (".cargo", &["config"]),
    (".claude", &["settings", "hooks", "commands", "agents", "skills"]),
    (".codex", &["config", "hooks", "rules", "skills"]),
    (".cursor", &["mcp", "hooks", "environment", "cli"]),
    (".gemini", &["settings", "commands", "extensions", "hooks", "sandbox"]),
    (".github", &["workflows", "hooks"]),
    (".helix", &["languages", "config"]),
    (".idea", &["runConfigurations", "startup", "watcherTasks", "tools"]),
    (".kiro", &["settings", "hooks"]),
    (".opencode", &["opencode", "plugin", "tool", "command", "agent"]),
    (".vscode", &["tasks", "settings", "launch", "mcp", "extensions"]),
    (".zed", &["settings", "tasks", "debug"]),
];

pub fn is_autorun_name(name: &OsStr) -> bool {
    let names = NAMES.iter().chain(DIRECTORIES.iter().map(|(name, _)| name));
    names.into_iter().any(|known| name == *known) || name.as_bytes().ends_with(b".code-workspace")
}

/// For each file, its own stamp and that of its symlink's target.
pub type AutorunStamps = BTreeMap<RawPath, [Option<FileStamp>; 2]>;

/// Expands `entries` to files. A symlinked directory is entered only if it `is_writable`, and only near the top.
pub fn collect_stamps<'a>(
    entries: impl Iterator<Item = &'a Path>,
    is_writable: impl Fn(&Path) -> bool,
) -> AutorunStamps {
    let mut stamps = AutorunStamps::new();
    let mut pending: Vec<_> = entries.map(|entry| (entry.to_owned(), 0)).collect();
    while let Some((path, depth)) = pending.pop() {
        let target = fs::metadata(&path).ok();
        let is_directory = target.as_ref().is_some_and(fs::Metadata::is_dir);
        let is_symlink = is_directory && path.is_symlink();
        if is_directory && (!is_symlink || depth < 2 && path.canonicalize().is_ok_and(|real| is_writable(&real))) {
            let selection = DIRECTORIES.iter().find(|(name, _)| depth == 0 && path.ends_with(name));
            let is_selected = |name: &OsStr| match selection {
                Some((_, prefixes)) => prefixes.iter().any(|prefix| name.as_bytes().starts_with(prefix.as_bytes())),
                None => true,
            };
            let children = list_directory(&path).filter(|child| is_selected(&child.file_name()));
            pending.extend(children.map(|child| (child.path(), depth + 1)));
        }
        if (is_symlink || !is_directory)
            && let Some(own) = get_stamp(&path)
        {
            let target = target.as_ref().filter(|_| !is_directory).map(FileStamp::from);
            stamps.insert(RawPath::new(path), [Some(own), target]);
        }
    }
    stamps
}

/// The files that were added, changed or removed, the shallowest first.
pub fn list_changes<'a>(before: &'a AutorunStamps, after: &'a AutorunStamps) -> Vec<&'a Path> {
    let changed = after.iter().filter(|(path, stamps)| before.get(path) != Some(stamps));
    let removed = before.iter().filter(|(path, _)| !after.contains_key(path));
    let mut paths: Vec<_> = changed.chain(removed).map(|(path, _)| &**path).collect();
    paths.sort_by_key(|path| path.components().count());
    paths
}
