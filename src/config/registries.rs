//! Finds the package registries that a project's lockfiles and package manager settings name.
//!
//! The files are scanned as text, so one with a merge conflict or in a newer format still gives its hosts. Only the
//! host and port of a URL are kept: a credential can be in its user name, its path or its query.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use super::registry_scan::scan_hosts;
use crate::fs::{read_text, resolve_real_path};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// Reaches `packages/NAME/` in a monorepo.
const MAX_DEPTH: usize = 2;
const SKIPPED_DIRECTORIES: [&str; 5] = ["node_modules", "target", "vendor", "venv", "third_party"];

/// Each list is separated by spaces.
struct Ecosystem {
    /// File names in the project. One `*` stands for any text.
    project_files: &'static str,
    /// The user's own settings, below the home directory.
    user_files: &'static str,
    variables: &'static str,
    /// A URL counts if its `section.key`, in lower case and with `-` for `_`, ends in one of these.
    keys: &'static str,
    /// Prints the registry that is in effect, which no file names if it is the default.
    command: &'static str,
}

const ECOSYSTEMS: [Ecosystem; 8] = [
    Ecosystem {
        project_files: "package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml \
            .npmrc .yarnrc .yarnrc.yml bunfig.toml",
        user_files: ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc",
        variables: "npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER",
        keys: "resolved tarball registry registryserver",
        command: "npm config get registry --update-notifier=false --logs-max=0",
    },
    Ecosystem {
        project_files: "pyproject.toml uv.toml requirements*.txt requirements*.in Pipfile pip.conf",
        user_files: ".config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml",
        variables: "PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL",
        keys: "index-url find-links .-i .-f index.url source.url",
        command: "",
    },
    Ecosystem {
        project_files: "uv.lock poetry.lock pdm.lock Pipfile.lock pylock*.toml pixi.lock conda-lock.yml",
        user_files: "",
        variables: "",
        keys: "registry .index .url .conda .pypi",
        command: "",
    },
    Ecosystem {
        project_files: "Cargo.lock Cargo.toml .cargo/config.toml",
        user_files: ".cargo/config.toml",
        variables: "",
        keys: "package.source .registry .index",
        command: "",
    },
    Ecosystem {
        project_files: "go.mod",
        user_files: ".config/go/env",
        variables: "GOPROXY",
        keys: "goproxy",
        command: "go env GOPROXY",
    },
    Ecosystem {
        project_files: "Gemfile Gemfile.lock",
        user_files: "",
        variables: "",
        keys: ".source .remote",
        command: "",
    },
    Ecosystem { project_files: "composer.lock", user_files: "", variables: "", keys: "dist.url", command: "" },
    Ecosystem {
        project_files: "pom.xml *.gradle *.gradle.kts gradle/wrapper/gradle-wrapper.properties \
            .mvn/wrapper/maven-wrapper.properties",
        user_files: ".m2/settings.xml",
        variables: "",
        keys: "repository.url mirror.url maven.url maven.uri .maven distributionurl wrapperurl",
        command: "",
    },
];

/// Maps each `host` or `host:port` to the first file, variable or command that names it.
///
/// `search_path` must have no directory that the agent may write.
pub fn find_registries(root: &Path, search_path: &OsStr) -> BTreeMap<String, String> {
    let (mut registries, mut files) = (BTreeMap::new(), Vec::new());
    list_files(root, Path::new(""), MAX_DEPTH, &mut files);
    for ecosystem in &ECOSYSTEMS {
        let project_files = select_files(root, &files, ecosystem.project_files);
        if project_files.is_empty() {
            continue;
        }
        let mut add_hosts = |hosts: BTreeSet<String>, source: &str| {
            hosts.into_iter().for_each(|host| _ = registries.entry(host).or_insert_with(|| source.to_owned()));
        };
        let user_files = ecosystem.user_files.split_whitespace().map(|name| Path::new("~").join(name));
        let keys: Vec<_> = ecosystem.keys.split_whitespace().collect();
        for path in project_files.into_iter().chain(user_files) {
            let text = read_text(&resolve_real_path(root, &path), MAX_FILE_BYTES).unwrap_or_default();
            add_hosts(scan_hosts(&text, &keys), &path.to_string_lossy());
        }
        for name in ecosystem.variables.split_whitespace() {
            add_hosts(scan_hosts(&env::var(name).unwrap_or_default(), &[""]), name);
        }
        if let Some((program, output)) = run_settings_command(ecosystem.command, search_path) {
            add_hosts(scan_hosts(&output, &[""]), &format!("the settings of {program}"));
        }
    }
    registries
}

/// Appends paths relative to `root`. Symlinks to directories are not followed.
fn list_files(root: &Path, directory: &Path, remaining_depth: usize, files: &mut Vec<PathBuf>) {
    let mut entries: Vec<_> = fs::read_dir(root.join(directory)).into_iter().flatten().flatten().collect();
    entries.sort_by_cached_key(|entry| (entry.path().is_dir(), entry.file_name()));
    for entry in entries {
        let name = entry.file_name();
        let is_skipped = name.as_encoded_bytes().starts_with(b".") || SKIPPED_DIRECTORIES.iter().any(|it| name == *it);
        if !entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            files.push(directory.join(name));
        } else if remaining_depth > 0 && !is_skipped {
            list_files(root, &directory.join(name), remaining_depth - 1, files);
        }
    }
}

fn select_files(root: &Path, files: &[PathBuf], patterns: &str) -> Vec<PathBuf> {
    let (paths, names): (Vec<_>, Vec<_>) = patterns.split_whitespace().partition(|pattern| pattern.contains('/'));
    let is_selected = |file: &&PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        names.iter().any(|pattern| match pattern.split_once('*') {
            Some((prefix, suffix)) => name.starts_with(prefix) && name.ends_with(suffix),
            None => name == *pattern,
        })
    };
    let existing_paths = paths.into_iter().map(PathBuf::from).filter(|path| root.join(path).exists());
    files.iter().filter(is_selected).cloned().chain(existing_paths).collect()
}

/// Returns the program's name and its output.
fn run_settings_command<'a>(command_line: &'a str, search_path: &OsStr) -> Option<(&'a str, String)> {
    let (program, arguments) = command_line.split_once(' ')?;
    let mut command = Command::new(program);
    // Outside the project, whose settings can make a package manager load or download code.
    command.args(arguments.split(' ')).current_dir("/").env("PATH", search_path).env("GOTOOLCHAIN", "local");
    let output = command.env_remove("NODE_OPTIONS").stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| (program, String::from_utf8_lossy(&output.stdout).into_owned()))
}
