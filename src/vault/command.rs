//! A command that prints a secret. It runs outside the sandbox, so an agent must have no say in what it does.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::writable::WritableDirectories;
use crate::error::Error;
use crate::fs::resolve_real_path;
use crate::process::{CODE_VARIABLES, Interaction, read_secret_output};
use crate::secret::Secret;

/// Interpreters load code from the working directory.
const WORKING_DIRECTORY: &str = "/";
/// What can precede or follow a path inside one argument, as in `--config=PATH` or a script for `sh -c`.
const PATH_DELIMITERS: &str = " \t\n=,:;@|&<>()'\"`";
const MAX_SHEBANG_BYTES: u64 = 256;

/// A command whose program and file arguments were outside every writable directory when it was checked.
#[derive(Clone)]
pub struct CheckedCommand {
    pub program: PathBuf,
    arguments: Vec<OsString>,
    search_path: OsString,
    removed_variables: Vec<OsString>,
}

pub enum CommandRejection {
    ProgramNotFound(String),
    Writable(PathBuf),
}

impl CommandRejection {
    /// `label` names the command.
    pub fn to_error(&self, label: &str) -> Error {
        match self {
            Self::ProgramNotFound(name) => Error::usage(format!("the program {name} of {label} was not found"))
                .help("install it, or give its full path"),
            Self::Writable(path) => {
                Error::usage(format!("{label} would use {}, which an agent may write", path.display()))
                    .help("move it out of every project and of `[exec] writable`, to ~/.local/bin for example")
            }
        }
    }
}

impl CheckedCommand {
    /// `words` is not empty. `pinned_program` is where an earlier check found the program, perhaps on another `PATH`.
    pub(super) fn check_words(
        words: &[String],
        pinned_program: Option<&Path>,
        writable: &WritableDirectories,
    ) -> Result<Self, CommandRejection> {
        let (name, full_path) = (&words[0], env::var_os("PATH").unwrap_or_default());
        let search_path = writable.filter_search_path(&full_path);
        let program = pinned_program.filter(|path| is_executable(path)).map(Path::to_owned);
        // The unfiltered `PATH` only serves to say why a program can't be used.
        let program = program.or_else(|| {
            [&search_path, &full_path].into_iter().find_map(|it| find_program(name, writable.get_root(), it))
        });
        // A symlink that leads out of the project can be replaced too.
        let written_path = name.contains('/').then(|| writable.get_root().join(expand_home(name)));
        let mut paths = words[1..].iter().cloned().chain(program.as_deref().and_then(read_shebang));
        let writable_path = paths.find_map(|text| find_writable_path(&text, writable));
        let writable_program = written_path.into_iter().chain(program.clone()).find(|it| writable.contains_path(it));
        if let Some(path) = writable_program.or(writable_path) {
            return Err(CommandRejection::Writable(path));
        }
        Ok(Self {
            program: program.ok_or_else(|| CommandRejection::ProgramNotFound(name.clone()))?,
            arguments: words[1..].iter().map(|word| expand_home(word).into()).collect(),
            search_path,
            removed_variables: list_unsafe_variables(writable),
        })
    }

    pub fn read_output(&self, interaction: Interaction) -> Result<Secret, String> {
        let mut command = Command::new(&self.program);
        for name in &self.removed_variables {
            command.env_remove(name);
        }
        command.args(&self.arguments).env("PATH", &self.search_path).current_dir(WORKING_DIRECTORY);
        read_secret_output(&mut command, interaction)
    }
}

/// The last component stays as it is, since some programs go by the name that they are called with.
pub fn find_program(name: &str, root: &Path, search_path: &OsStr) -> Option<PathBuf> {
    let candidates: Vec<PathBuf> = match name.contains('/') {
        true => vec![name.into()],
        false => env::split_paths(search_path).map(|directory| directory.join(name)).collect(),
    };
    let resolve_directory = |path: &PathBuf| Some(resolve_real_path(root, path.parent()?).join(path.file_name()?));
    candidates.iter().filter_map(resolve_directory).find(|path| is_executable(path))
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn expand_home(word: &str) -> PathBuf {
    let expanded = word.strip_prefix("~/").and_then(|rest| Some(env::home_dir()?.join(rest)));
    expanded.unwrap_or_else(|| word.into())
}

fn read_shebang(program: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(program).ok()?.take(MAX_SHEBANG_BYTES).read_to_end(&mut start).ok()?;
    Some(String::from_utf8_lossy(start.strip_prefix(b"#!")?).lines().next()?.to_owned())
}

/// The first writable path that `argument` is or contains.
fn find_writable_path(argument: &str, writable: &WritableDirectories) -> Option<PathBuf> {
    // The second is for `-f/path`, and for a path with spaces after `--file=`.
    let whole =
        [Some(argument), argument.starts_with('-').then(|| argument.find('/').map(|at| &argument[at..])).flatten()];
    let mut pieces = whole.into_iter().flatten().chain(argument.split(|c| PATH_DELIMITERS.contains(c)));
    pieces.find_map(|piece| {
        let home_relative = piece.strip_prefix("$HOME/").or(piece.strip_prefix("${HOME}/"));
        let path = expand_home(&home_relative.map_or_else(|| piece.to_owned(), |rest| format!("~/{rest}")));
        let actual = Path::new(WORKING_DIRECTORY).join(&path);
        // What follows the scheme of a URL such as `op://app/item` is no path, unless that file exists.
        let is_url_rest = piece.starts_with("//") && !piece.starts_with("///");
        if ((path.is_absolute() && !is_url_rest) || actual.exists()) && writable.contains_path(&actual) {
            return Some(actual);
        }
        // The command wouldn't find it there, but its author meant the project's file.
        let intended = writable.get_root().join(&path);
        (piece.contains(['/', '.']) && intended.is_file() && writable.contains_path(&intended)).then_some(intended)
    })
}

/// The master key, and each variable that points into a writable directory, such as a tool's config file.
fn list_unsafe_variables(writable: &WritableDirectories) -> Vec<OsString> {
    let is_writable = |path: PathBuf| path.is_absolute() && writable.contains_path(&path);
    let pointing = env::vars_os().filter(|(name, value)| name != "HOME" && env::split_paths(value).any(is_writable));
    let fixed = CODE_VARIABLES.split(' ').chain(["MUSE_AGE_KEY", "MUSE_AGE_KEY_COMMAND", "PWD", "OLDPWD"]);
    pointing.map(|(name, _)| name).chain(fixed.map(OsString::from)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_writable_path_is_found_inside_an_argument() {
        let writable = WritableDirectories::new(Path::new("/my project"), vec!["/my project".into(), "/cache".into()]);
        for argument in ["/my project/a", "--file=/my project/a", "-f/cache/a", "file:///cache/a", "cat </cache/a|head"]
        {
            assert!(find_writable_path(argument, &writable).is_some(), "{argument}");
        }
        for argument in ["", "cache", "work/cache", "/cached/a", "op://cache/item/field", "https://example.com/cache"] {
            assert_eq!(find_writable_path(argument, &writable), None, "{argument}");
        }
    }
}
