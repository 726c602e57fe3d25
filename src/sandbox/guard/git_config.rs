//! Reads and edits git config files with git itself, so that no file means one thing here and another to git.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::{fs, io};

use crate::sandbox::git::{Git, ProcessLimit, split_records};

/// Each value costs a process.
const MAX_EDITED_VALUES: usize = 2000;

/// A key in git's canonical form, such as `remote.origin.url`.
pub type Key = Vec<u8>;

#[derive(Default, PartialEq)]
pub struct GitConfig(BTreeMap<Key, Vec<Vec<u8>>>);

impl GitConfig {
    /// Does not follow includes.
    pub fn parse(git: Git, contents: &[u8]) -> io::Result<Self> {
        let mut config = Self::default();
        if contents.is_empty() {
            return Ok(config);
        }
        let arguments = ["config", "--file", "-", "--no-includes", "--null", "--list"];
        for record in
            split_records(&git.run_command(git.build_command(ProcessLimit::Timeout).args(arguments), contents)?)
        {
            let mut parts = record.splitn(2, |byte| *byte == b'\n');
            let (key, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or(b"true"));
            config.0.entry(key.into()).or_default().push(value.into());
        }
        Ok(config)
    }

    pub fn get_values(&self, key: &[u8]) -> &[Vec<u8>] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Vec<u8>)> {
        self.0.iter().flat_map(|(key, values)| values.iter().map(move |value| (key, value)))
    }

    pub fn list_changed_keys(&self, other: &Self) -> BTreeSet<Key> {
        let keys = self.0.keys().chain(other.0.keys());
        keys.filter(|key| self.get_values(key) != other.get_values(key)).cloned().collect()
    }

    /// Returns `contents`, which `self` was parsed from, with the values that `source` has for `keys`.
    pub fn copy_values(&self, git: Git, contents: &[u8], source: &Self, keys: &BTreeSet<Key>) -> io::Result<Vec<u8>> {
        if keys.iter().map(|key| source.get_values(key).len().max(1)).sum::<usize>() > MAX_EDITED_VALUES {
            return Err(io::Error::other(format!("over {MAX_EDITED_VALUES} values changed")));
        }
        let file = git.scratch_directory.join("edited-config");
        fs::write(&file, contents)?;
        let run_edit = |action: &str, arguments: &[&[u8]]| {
            let mut command = git.build_command(ProcessLimit::Timeout);
            command
                .args(["config", "--file"])
                .arg(&file)
                .args([action, "--"])
                .args(arguments.iter().map(|it| OsStr::from_bytes(it)));
            git.run_command(&mut command, b"").map(drop)
        };
        for key in keys.iter().filter(|key| self.get_values(key) != source.get_values(key)) {
            match source.get_values(key) {
                [] => run_edit("--unset-all", &[key])?,
                [first, rest @ ..] => {
                    run_edit("--replace-all", &[key, first])?;
                    rest.iter().try_for_each(|value| run_edit("--add", &[key, value]))?;
                }
            }
        }
        let edited = fs::read(&file)?;
        let parsed = Self::parse(git, &edited)?;
        let is_exact =
            parsed.list_changed_keys(self).is_subset(keys) && parsed.list_changed_keys(source).is_disjoint(keys);
        if is_exact { Ok(edited) } else { Err(io::Error::other("git could not edit it")) }
    }
}

/// Saves starting git for a config that can't have a certain key.
pub fn contains_word(config: &[u8], lowercase_word: &str) -> bool {
    memchr::memmem::find(&config.to_ascii_lowercase(), lowercase_word.as_bytes()).is_some()
}

pub fn format_keys(keys: &BTreeSet<Key>) -> String {
    keys.iter().map(|key| String::from_utf8_lossy(key)).collect::<Vec<_>>().join(", ")
}
