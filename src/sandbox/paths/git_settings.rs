//! git's settings: the user's, copied without credentials, and the repository's, checked for them.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::builder::LayoutBuilder;
use super::dotfiles::allow_referenced_path;
use super::layout::{Access, GitSettings};
use super::locked::{describe_locked_path, find_locked_path};
use crate::error::{Error, Result};
use crate::sandbox::environment::Environment;
use crate::sandbox::git::{Repository, Section, parse_sections};
use crate::sandbox::info::SandboxInfo;
use crate::sandbox::secret_detector::SecretDetector;
use crate::sandbox::untrusted_file::read_settings;

/// Includes may form a loop.
const MAX_FILES: usize = 32;

/// The sections and keys whose value is a path that git reads.
const PATH_SETTINGS: [(&str, &str); 8] = [
    ("core", "excludesFile"),
    ("core", "attributesFile"),
    ("core", "hooksPath"),
    ("commit", "template"),
    ("init", "templateDir"),
    ("blame", "ignoreRevsFile"),
    ("mailmap", "file"),
    ("diff", "orderFile"),
];

const INCLUDE_PREFIX: &str = "\tpath = gitconfig-";

/// The agent can read the repository's settings, and git needs them, so a credential there can't be hidden.
///
/// It checks raw lines, because the agent can also read comments and text that git can't parse.
pub fn check_repository_config(repository: &Repository, detector: &SecretDetector) -> Result<()> {
    for file in [repository.common_directory.join("config"), repository.git_directory.join("config.worktree")] {
        let text = match read_settings(&file) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                return Err(Error::failed(format!(
                    "{} is over 4 MiB, too large to check for credentials",
                    file.display()
                ))
                .help("shorten it with `git config --edit`"));
            }
            Err(_) => match find_locked_path(&file) {
                Some(path) => return Err(describe_locked_path(&path).help("make it readable with `chmod u+rX`")),
                None => continue,
            },
        };
        if let Some(index) = text.lines().position(|line| detector.is_secret_setting(line)) {
            return Err(Error::failed(format!(
                "line {} of {} holds a credential, which the agent could read",
                index + 1,
                file.display()
            ))
            .help(
                "remove it with `git config --edit`, and let a connector supply it\n\
                 in GitHub Actions, give actions/checkout `persist-credentials: false`",
            ));
        }
    }
    Ok(())
}

/// Copies the system's and the user's settings and all that they include, and opens the files that they name.
pub fn copy_user_settings(builder: &mut LayoutBuilder, detector: &SecretDetector) {
    let get_variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = builder.real_home.as_deref().unwrap_or(Path::new("/"));
    let global_files = match get_variable("GIT_CONFIG_GLOBAL") {
        Some(global) => vec![global],
        None => vec![
            get_variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("git/config"),
            home.join(".gitconfig"),
        ],
    };
    let mut copier = Copier::new(builder, detector, home);
    let system = copier.copy_file(&get_variable("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into()));
    if system.is_none() {
        copier.files.push(String::new());
    }
    let global_indexes: Vec<_> = global_files.iter().filter_map(|file| copier.copy_file(file)).collect();
    let Copier { files, referenced_paths, ca_files, .. } = copier;
    let global = global_indexes.into_iter().map(|index| files[index].as_str()).collect();
    builder.layout.git_settings = GitSettings { files, global };
    builder.layout.ca_files.extend(ca_files);
    referenced_paths.iter().for_each(|path| allow_referenced_path(builder, path, detector));
}

struct Copier<'a> {
    builder: &'a LayoutBuilder,
    detector: &'a SecretDetector<'a>,
    home: &'a Path,
    files: Vec<String>,
    /// The values of [`PATH_SETTINGS`].
    referenced_paths: Vec<PathBuf>,
    ca_files: Vec<PathBuf>,
}

impl<'a> Copier<'a> {
    fn new(builder: &'a LayoutBuilder, detector: &'a SecretDetector, home: &'a Path) -> Self {
        Self { builder, detector, home, files: Vec::new(), referenced_paths: Vec::new(), ca_files: Vec::new() }
    }

    /// Returns the index of the copy.
    fn copy_file(&mut self, file: &Path) -> Option<usize> {
        if self.files.len() == MAX_FILES {
            return None;
        }
        let (canonical, _) = self.builder.layout.resolve_path(file)?;
        let sections = parse_sections(&read_settings(&canonical).ok()?)?;
        // An include in the project is the agent's to write, and could name any file of the user's.
        let may_include = self.builder.layout.get_access(&canonical) != Some(Access::Write);
        let index = self.files.len();
        self.files.push(String::new());
        let copies = sections.iter().filter_map(|section| self.copy_section(section, file, may_include));
        self.files[index] = copies.collect();
        Some(index)
    }

    /// The values of `key` that are absolute or begin with `~/`. git resolves the others in the repository.
    fn list_paths(&self, section: &Section, key: &str) -> Vec<PathBuf> {
        let values = section.entries.iter().filter_map(|entry| entry.get_value(key));
        let paths =
            values.map(|value| value.strip_prefix("~/").map_or_else(|| (&value).into(), |it| self.home.join(it)));
        paths.filter(|path| path.is_absolute()).collect()
    }

    /// `None` if the header contains a credential, as a `[url]` section's can.
    fn copy_section(&mut self, section: &Section, file: &Path, may_include: bool) -> Option<String> {
        let detector = self.detector;
        if detector.is_secret_setting(&section.header) {
            return None;
        }
        for (_, key) in PATH_SETTINGS.iter().filter(|(name, _)| may_include && section.name == *name) {
            self.referenced_paths.extend(self.list_paths(section, key));
        }
        if may_include && section.header.eq_ignore_ascii_case("[http]") {
            self.ca_files.extend(self.list_paths(section, "sslCAInfo"));
        }
        let entries = section.entries.iter().filter(|entry| !detector.is_secret_setting(&entry.format_line()));
        if !matches!(&*section.name, "include" | "includeif") {
            let lines: String = entries.map(|entry| format!("\t{}\n", entry.format_line())).collect();
            return Some(format!("{}\n{lines}", section.header));
        }
        // In a condition, `~` would be the agent's home, and `.` the directory of the copy.
        let header = section.header.replace(":~/", &format!(":{}/", self.home.display()));
        let mut copy = header.replace(":./", &format!(":{}/", file.parent()?.display())) + "\n";
        for value in entries.filter_map(|entry| entry.get_value("path")).filter(|_| may_include) {
            let included =
                value.strip_prefix("~/").map_or_else(|| file.with_file_name(&value), |it| self.home.join(it));
            copy.extend(self.copy_file(&included).map(|index| format!("{INCLUDE_PREFIX}{index}\n")));
        }
        Some(copy)
    }
}

/// The global settings are a writable file that lasts for the session, so `git config --global` reads and writes them.
pub fn install_user_settings(settings: &GitSettings, info: &SandboxInfo, environment: &mut Environment) -> Result<()> {
    for (index, text) in settings.files.iter().enumerate() {
        info.write_file(&format!("gitconfig-{index}"), text)?;
    }
    environment.set("GIT_CONFIG_SYSTEM", info.files_directory.join("gitconfig-0"));
    if !settings.global.is_empty() {
        let directory = info.files_directory.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        let global = settings.global.replace(INCLUDE_PREFIX, &format!("\tpath = \"{directory}\"/gitconfig-"));
        let text = format!("[include]\n\tpath = ~/.config/git/config\n\tpath = ~/.gitconfig\n{global}");
        // `[exec] readable` can make the temporary directory read-only.
        let path = write_temporary_file(info, &text).or_else(|_| info.write_file("gitconfig-global", &text))?;
        environment.set("GIT_CONFIG_GLOBAL", path);
    }
    // Signing keys and credential helpers are out of reach.
    for (key, value) in
        [("commit.gpgSign", "false"), ("tag.gpgSign", "false"), ("push.gpgSign", "false"), ("credential.helper", "")]
    {
        environment.set_git_config(key, value);
    }
    Ok(())
}

fn write_temporary_file(info: &SandboxInfo, text: &str) -> io::Result<PathBuf> {
    let (mut file, path) =
        tempfile::Builder::new().prefix(".gitconfig-").tempfile_in(&info.temporary_directory)?.keep()?;
    file.write_all(text.as_bytes()).map(|()| path)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::secret::Scrubber;

    #[test]
    fn a_copy_has_no_credentials_and_includes_only_copies() {
        let directory = tempfile::tempdir().unwrap();
        let home = directory.path().canonicalize().unwrap();
        let builder = LayoutBuilder::new(&home.join("agent")).unwrap();
        let config = "[url \"https://user:hunter2@example.org/\"]\ninsteadOf = work:\n\
            [http]\nextraHeader = Authori\\\nzation: Basic abc\nsslVerify\n\
            [includeIf \"gitdir:~/work/\"] path = ~/agent/config\n";
        fs::write(home.join("config"), config).unwrap();
        fs::write(home.join("agent/config"), "[include]\npath = ../config\n").unwrap();
        let secrets = Vec::new();
        let detector = SecretDetector { scrubber: &Scrubber::new(secrets.iter().copied()), secrets };
        let mut copier = Copier::new(&builder, &detector, &home);
        copier.copy_file(&home.join("config")).unwrap();
        let expected =
            format!("[http]\n\tsslVerify\n[includeIf \"gitdir:{}/work/\"]\n\tpath = gitconfig-1\n", home.display());
        assert_eq!(copier.files, [&*expected, "[include]\n"]);
    }
}
