//! The allowlist of git settings that may outlive a run. None of them names a program or hides a change.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::git_config::{GitConfig, Key};
use super::lfs::is_lfs_setting;

/// A section, whether it has a subsection, and its variables. No variables means all of them.
const ANY_VALUE: &[(&str, bool, &str)] = &[
    ("advice", false, ""),
    ("branch", false, "autosetupmerge autosetuprebase sort"),
    ("branch", true, "merge rebase description gh-merge-base github-pr-owner-number vscode-merge-base"),
    ("color", false, ""),
    ("core", false, "abbrev autocrlf bare eol ignorecase logallrefupdates precomposeunicode quotepath safecrlf"),
    ("core", false, "repositoryformatversion sparsecheckout sparsecheckoutcone symlinks untrackedcache whitespace"),
    ("diff", false, "algorithm colormoved renames"),
    ("extensions", false, "refstorage relativeworktrees worktreeconfig"),
    ("fetch", false, "prune prunetags"),
    ("gc", false, "auto"),
    ("index", false, "sparse version"),
    ("init", false, "defaultbranch"),
    ("lfs", false, "repositoryformatversion"),
    ("lfs", true, "access locksverify"),
    ("merge", false, "conflictstyle ff"),
    ("pull", false, "ff rebase"),
    ("push", false, "autosetupremote default followtags"),
    ("rebase", false, "autosquash autostash updaterefs"),
    ("remote", true, "fetch gh-resolved mirror partialclonefilter promisor prune push skipdefaultupdate tagopt"),
    ("rerere", false, "autoupdate enabled"),
    ("submodule", false, "active"),
    ("submodule", true, "active branch fetchrecursesubmodules shallow"),
    ("user", false, "email name"),
];

/// Their values are URLs, or may be.
const URL_VALUE: &[(&str, bool, &str)] = &[
    ("branch", true, "remote pushremote"),
    ("remote", false, "pushdefault"),
    ("remote", true, "url pushurl"),
    ("submodule", true, "url"),
];

/// A path that a setting names, as it is written there.
pub enum ConfiguredPath<'a> {
    WorkTree(&'a Path),
    /// Pushing to it runs its hooks.
    LocalRemote(&'a Path),
}

pub type PathCheck<'a> = &'a dyn Fn(ConfiguredPath) -> bool;

/// Splits the keys that differ into those that may keep their value from `after`, and those that may not.
pub fn partition_changes(before: &GitConfig, after: &GitConfig, is_safe_path: PathCheck) -> [BTreeSet<Key>; 2] {
    let is_harmless_change = |key: &Key| {
        let (old, new) = (before.get_values(key), after.get_values(key));
        match key.as_slice() {
            // `git init` in a sandbox probes the symlink that covers the config, and concludes `false`.
            b"core.filemode" => old.is_empty() || new == [b"true"],
            b"extensions.objectformat" => *before == GitConfig::default(),
            // Without its filter, git would commit large files whole.
            _ if key.starts_with(b"filter.") && new.is_empty() => false,
            // An old path need not exist any more.
            _ => {
                old.iter().all(|value| is_harmless(key, value, &|_| true))
                    && new.iter().all(|value| is_harmless(key, value, is_safe_path))
            }
        }
    };
    before.list_changed_keys(after).into_iter().partition(is_harmless_change).into()
}

fn is_harmless(key: &[u8], value: &[u8], is_safe_path: PathCheck) -> bool {
    let key = String::from_utf8_lossy(key);
    let Some((section, rest)) = key.split_once('.') else { return false };
    let (has_subsection, variable) = rest.rsplit_once('.').map_or((false, rest), |(_, variable)| (true, variable));
    let is_listed = |table: &[(&str, bool, &str)]| {
        let mut rows = table.iter().filter(|row| (row.0, row.1) == (section, has_subsection));
        rows.any(|(_, _, variables)| variables.is_empty() || variables.split(' ').any(|listed| listed == variable))
    };
    match (section, has_subsection, variable) {
        ("core", false, "worktree") => is_safe_path(ConfiguredPath::WorkTree(Path::new(OsStr::from_bytes(value)))),
        ("submodule", true, "update") => !value.starts_with(b"!"),
        ("filter", ..) => is_lfs_setting(&key, value),
        _ => is_listed(ANY_VALUE) || is_listed(URL_VALUE) && is_harmless_url(value, is_safe_path),
    }
}

fn is_harmless_url(value: &[u8], is_safe_path: PathCheck) -> bool {
    let Ok(url) = str::from_utf8(value) else { return false };
    let scheme_length = url.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).unwrap_or(url.len());
    match url.split_at(scheme_length) {
        // `TRANSPORT::ADDRESS` and an unknown scheme both make git run `git-remote-TRANSPORT`.
        (_, rest) if url.starts_with('-') || rest.starts_with("::") => false,
        ("file", rest) if let Some(path) = rest.strip_prefix("://") => {
            path.starts_with('/') && !path.contains('%') && is_safe_path(ConfiguredPath::LocalRemote(Path::new(path)))
        }
        (scheme, rest) if rest.starts_with("://") => ["https", "http", "ssh", "git"].contains(&scheme),
        // `host:path`
        _ if url.split('/').next().is_some_and(|start| start.contains(':')) => true,
        _ => is_safe_path(ConfiguredPath::LocalRemote(Path::new(url))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_settings_with_plain_values_are_harmless() {
        let is_relative =
            |(ConfiguredPath::WorkTree(path) | ConfiguredPath::LocalRemote(path)): ConfiguredPath| path.is_relative();
        for (key, value, expected) in [
            ("remote.origin.url", "https://example.org/app.git", true),
            ("remote.a.b.url", "git@example.org:app.git", true),
            ("remote.origin.url", "ssh://[::1]/app", true),
            ("remote.origin.url", "../app", true),
            ("remote.origin.url", "/planted:x", false),
            ("remote.origin.url", "file:///planted", false),
            ("remote.origin.url", "ext::sh -c id", false),
            ("remote.origin.pushurl", "helper://example.org", false),
            ("remote.origin.url", "-oProxyCommand=id:app", false),
            ("remote.origin.uploadpack", "id", false),
            ("branch.main.remote", "origin", true),
            ("branch.main.remote", "ext::id", false),
            ("branch.main.mergeoptions", "-s custom", false),
            ("submodule.part.update", "rebase", true),
            ("submodule.part.update", "!id", false),
            ("submodule.part.ignore", "all", false),
            ("core.worktree", "inside", true),
            ("core.worktree", "/home", false),
            ("core.fsmonitor", "id", false),
            ("diff.renames", "true", true),
            ("diff.renames.textconv", "id", false),
            ("lfs.customtransfer.agent.path", "id", false),
            ("alias.name", "status", false),
            ("includeif.gitdir:/.path", "file", false),
            ("future.setting", "1", false),
        ] {
            assert_eq!(is_harmless(key.as_bytes(), value.as_bytes(), &is_relative), expected, "{key} = {value}");
        }
    }
}
