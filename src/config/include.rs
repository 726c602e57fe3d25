//! `include`: other files whose tables a config is merged over.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::kind_file::{DEFINITION_KEY, embed_kind_files};
use super::{ConfigFile, Problem};
use crate::error::{Error, Result};
use crate::fs::{get_parent_directory, resolve_real_path};

const MAX_INCLUDED_FILES: usize = 32;
/// These lists are one value each, so the later one replaces the earlier.
const REPLACED_LISTS: [&str; 3] = ["notify", "env", "scopes"];

/// A config file and those that it includes, in ascending precedence. The last is the file itself.
pub struct ConfigTree {
    files: Vec<(ConfigFile, Table)>,
    pub kind_files: Vec<ConfigFile>,
}

impl ConfigTree {
    /// `check_shape` runs on each file before anything that the file names is read.
    pub fn read_files(file: ConfigFile, check_shape: &dyn Fn(&ConfigFile) -> Result<()>) -> Result<Self> {
        let mut tree = Self { files: Vec::new(), kind_files: Vec::new() };
        let mut ancestors = vec![resolve_real_path(Path::new("/"), &file.path)];
        tree.add_file(file, &mut ancestors, check_shape)?;
        Ok(tree)
    }

    fn add_file(
        &mut self,
        file: ConfigFile,
        ancestors: &mut Vec<PathBuf>,
        check_shape: &dyn Fn(&ConfigFile) -> Result<()>,
    ) -> Result<()> {
        check_shape(&file)?;
        let mut table: Table = file.text.parse().unwrap_or_default();
        let (directory, name) = (get_parent_directory(&file.path), file.path.display());
        for entry in table.get("include").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str) {
            let path = resolve_real_path(directory, Path::new(entry));
            if ancestors.contains(&path) {
                return Err(Error::usage(format!("{name} includes {}, which forms a cycle", path.display()))
                    .help("remove one of the `include` entries"));
            }
            if self.files.iter().any(|(known, _)| known.path == path) {
                continue;
            }
            if self.files.len() + ancestors.len() > MAX_INCLUDED_FILES {
                return Err(Error::usage(format!("{name} would include more than {MAX_INCLUDED_FILES} files"))
                    .help("merge some of them"));
            }
            let included = ConfigFile::read(&path).map_err(|error| {
                Error::usage(format!("can't use the `include` of {name}: {error}"))
                    .help("a path in `include` starts at the directory of the file that has it")
            })?;
            ancestors.push(path);
            self.add_file(included, ancestors, check_shape)?;
            ancestors.pop();
        }
        // A shared certificate is next to the file that names it. Every other path describes the project.
        let ca_file = table.get_mut("network").and_then(|network| network.get_mut("ca_file"));
        if let Some(Value::String(path)) = ca_file {
            *path = resolve_real_path(directory, Path::new(path)).to_string_lossy().into_owned();
        }
        self.kind_files.extend(embed_kind_files(&mut table, directory)?);
        if ancestors.len() > 1 {
            table.remove("include");
        }
        self.files.push((file, table));
        Ok(())
    }

    pub fn list_files(&self) -> impl DoubleEndedIterator<Item = &ConfigFile> + ExactSizeIterator {
        self.files.iter().map(|(file, _)| file)
    }

    pub fn merge_files(&self) -> Table {
        let mut merged = Table::new();
        self.files.iter().for_each(|(_, table)| merge_table(&mut merged, table));
        merged
    }

    /// The index of the file that wrote the value of `merged` that `problem` is about, and the problem in that file.
    pub fn locate_problem(&self, merged: &Value, (path, message): Problem) -> (usize, Problem) {
        let get_value = |root: &Table, keys: &[String]| {
            keys.iter().skip(1).try_fold(root.get(keys.first()?)?, |value, key| value.get(key)).cloned()
        };
        let find_in_file = |table: &Table| {
            if get_value(table, &path).is_some() {
                return Some(path.clone());
            }
            let (index, list_path) = path.split_last()?;
            let item = get_value(merged.as_table()?, list_path)?.get(index.parse::<usize>().ok()?)?.clone();
            let own_index = get_value(table, list_path)?.as_array()?.iter().position(|own| *own == item)?;
            Some([list_path, &[own_index.to_string()]].concat())
        };
        let found =
            self.files.iter().enumerate().rev().find_map(|(index, (_, table))| Some((index, find_in_file(table)?)));
        let (file_index, path) = found.unwrap_or_else(|| (self.files.len() - 1, path.clone()));
        (file_index, (path, message))
    }
}

/// Tables are merged and lists are joined. Any other value of `overlay` replaces that of `base`.
fn merge_table(base: &mut Table, overlay: &Table) {
    for (key, value) in overlay {
        match (base.get_mut(key), value) {
            (Some(Value::Table(inner)), Value::Table(more))
                if key != DEFINITION_KEY || !overlay.contains_key("kind") =>
            {
                merge_table(inner, more)
            }
            (Some(Value::Array(items)), Value::Array(more)) if !REPLACED_LISTS.contains(&key.as_str()) => {
                let known: std::collections::HashSet<_> = items.iter().map(Value::to_string).collect();
                items.extend(more.iter().filter(|item| !known.contains(&item.to_string())).cloned());
            }
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_joined_and_scalars_and_commands_are_replaced() {
        let mut base: Table = "[a]\ndeny = ['x', 'y']\nwrite = 'ask'\nnotify = ['p', 'q']\nkept = 1".parse().unwrap();
        merge_table(&mut base, &"[a]\ndeny = ['y', 'z']\nwrite = 'deny'\nnotify = ['r']".parse().unwrap());
        assert_eq!(base, "[a]\ndeny = ['x', 'y', 'z']\nwrite = 'deny'\nnotify = ['r']\nkept = 1".parse().unwrap());
    }
}
