//! What the usual toolchains need, as data.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::builder::LayoutBuilder;
use crate::sandbox::secret_detector::SecretDetector;
use crate::sandbox::untrusted_file::{list_directory, read_settings};

/// A directory under the home, and the variable that moves it.
struct Toolchain {
    directory: &'static str,
    variable: Option<&'static str>,
    /// What is readable in it. An empty name is all of it.
    programs: &'static [&'static str],
    /// Readable unless they hold a credential.
    settings: &'static [&'static str],
    /// Hidden even where `[exec]` opens the directory.
    credentials: &'static [&'static str],
}

const fn expose_all(directory: &'static str, variable: Option<&'static str>) -> Toolchain {
    Toolchain { directory, variable, programs: &[""], settings: &[], credentials: &[] }
}

const TOOLCHAINS: &[Toolchain] = &[
    Toolchain {
        directory: ".cargo",
        variable: Some("CARGO_HOME"),
        programs: &["bin", "env"],
        settings: &["config.toml", "config"],
        credentials: &["credentials.toml", "credentials"],
    },
    Toolchain {
        directory: "",
        variable: None,
        programs: &[".gitignore", ".gitignore_global", ".terminfo", ".tool-versions"],
        settings: &[".npmrc", ".pip/pip.conf"],
        credentials: &[".netrc", ".git-credentials", ".pypirc"],
    },
    Toolchain {
        directory: ".config",
        variable: Some("XDG_CONFIG_HOME"),
        programs: &["git/ignore", "git/attributes"],
        settings: &["pip/pip.conf", "uv/uv.toml"],
        credentials: &["git/credentials", "gh/hosts.yml"],
    },
    Toolchain {
        directory: ".local/share",
        variable: Some("XDG_DATA_HOME"),
        programs: &["uv/python", "uv/tools", "pipx/venvs", "mise/installs", "fnm", "pnpm/global", "claude/versions"],
        settings: &[],
        credentials: &["uv/credentials"],
    },
    expose_all(".rustup", Some("RUSTUP_HOME")),
    expose_all(".pyenv", Some("PYENV_ROOT")),
    expose_all(".rbenv", Some("RBENV_ROOT")),
    expose_all(".nvm", Some("NVM_DIR")),
    expose_all(".volta", Some("VOLTA_HOME")),
    expose_all(".asdf", Some("ASDF_DATA_DIR")),
    expose_all(".sdkman/candidates", None),
    expose_all(".bun/install/global", None),
];

pub fn allow_toolchains(builder: &mut LayoutBuilder, detector: &SecretDetector) {
    for toolchain in TOOLCHAINS {
        let moved = toolchain.variable.and_then(env::var_os).map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = builder.real_home.as_ref().map(|home| home.join(toolchain.directory));
        if let Some(directory) = moved.or(usual).filter(|directory| directory.try_exists().unwrap_or(true)) {
            allow_toolchain(builder, toolchain, &directory, detector);
        }
    }
    allow_playwright_browsers(builder);
}

/// Opens each browser by itself: the cache also holds profiles with cookies, and the agent may install other versions.
fn allow_playwright_browsers(builder: &mut LayoutBuilder) {
    const CACHE: &str = ".cache/ms-playwright";
    let get_directory = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = get_directory("PLAYWRIGHT_BROWSERS_PATH")
        .or_else(|| Some(get_directory("XDG_CACHE_HOME")?.join("ms-playwright")))
        .or_else(|| Some(builder.real_home.as_ref()?.join(CACHE)));
    for entry in cache.iter().flat_map(|cache| list_directory(cache)) {
        if entry.path().join("INSTALLATION_COMPLETE").exists() {
            let real = builder.allow_reading(&entry.path());
            builder.layout.home_symlinks.entry(Path::new(CACHE).join(entry.file_name())).or_insert(real);
        }
    }
}

fn allow_toolchain(builder: &mut LayoutBuilder, toolchain: &Toolchain, directory: &Path, detector: &SecretDetector) {
    let in_home = |name: &str| Path::new(toolchain.directory).join(name).components().collect::<PathBuf>();
    for name in toolchain.programs {
        let path = directory.join(name);
        if let Some(real) = path.exists().then(|| builder.allow_reading(&path)).flatten() {
            builder.layout.protected.extend((*name == "bin").then(|| real.clone()));
            builder.layout.home_symlinks.entry(in_home(name)).or_insert(Some(real));
        }
    }
    for name in toolchain.settings {
        let file = directory.join(name);
        let is_clean = match read_settings(&file) {
            Ok(text) => {
                if !builder.layout.can_redirect_or_write(&file) {
                    builder.layout.ca_files.extend(text.lines().filter_map(parse_ca_setting));
                }
                !text.lines().any(|line| detector.is_secret_setting(line))
            }
            Err(error) if error.kind() == ErrorKind::FileTooLarge => false,
            Err(_) => {
                builder.record_if_locked(&file);
                continue;
            }
        };
        let real = is_clean.then(|| builder.allow_reading(&file)).flatten();
        builder.layout.home_symlinks.entry(in_home(name)).or_insert(real);
        if !is_clean {
            hide_unless_named(builder, &file);
        }
    }
    for name in toolchain.credentials {
        hide_unless_named(builder, &directory.join(name));
    }
}

/// The file in npm's `cafile`, pip's `cert` or cargo's `cainfo`, which the session's environment variables override.
fn parse_ca_setting(line: &str) -> Option<PathBuf> {
    let (_, value) = line.split_once('=').filter(|(key, _)| ["cafile", "cert", "cainfo"].contains(&key.trim()))?;
    let path = Path::new(value.trim().trim_matches(['"', '\'']));
    match path.strip_prefix("~") {
        Ok(relative) => Some(env::home_dir()?.join(relative)),
        Err(_) => path.is_absolute().then(|| path.into()),
    }
}

/// `[exec]` opens a credential file only by its own name, which the apply has resolved if it is a symlink.
fn hide_unless_named(builder: &mut LayoutBuilder, file: &Path) {
    if file.try_exists().unwrap_or(true)
        && !builder.layout.resolve_path(file).is_some_and(|(real, _)| builder.layout.trees.contains_key(&real))
    {
        builder.hide_path(file);
    }
}
