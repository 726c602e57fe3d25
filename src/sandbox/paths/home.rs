//! The agent's home directory, and the environment variables that point its tools there.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::agents::install_agent_files;
use super::git_settings::install_user_settings;
use super::layout::{Access, Layout};
use crate::error::Result;
use crate::sandbox::environment::Environment;
use crate::sandbox::info::SandboxInfo;

/// They name sockets and directories that are out of reach.
const HOST_ONLY_VARIABLES: [&str; 14] = [
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
    "SSH_AUTH_SOCK",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "TMUX",
    "TMP",
    "TEMP",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
];

/// Without these a tool uses the agent's home. A cache shared with the outside would let the agent plant code in it.
const CACHE_VARIABLES: [&str; 14] = [
    "GRADLE_USER_HOME",
    "YARN_CACHE_FOLDER",
    "YARN_GLOBAL_FOLDER",
    "CARGO_HOME",
    "CARGO_TARGET_DIR",
    "npm_config_cache",
    "NPM_CONFIG_CACHE",
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
    "GOPATH",
    "GOCACHE",
    "GOMODCACHE",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
];

/// Points the agent's tools at its own home and temporary directory.
pub fn populate_environment(layout: &Layout, info: &SandboxInfo, environment: &mut Environment) -> Result<()> {
    HOST_ONLY_VARIABLES.iter().for_each(|name| environment.remove(name));
    let is_unwritable = |path: &OsStr| layout.get_access(&layout.working_directory.join(path)) != Some(Access::Write);
    for name in CACHE_VARIABLES {
        if environment.get(name).is_some_and(is_unwritable) {
            environment.remove(name);
        }
    }
    for recipe in &layout.agents.recipes {
        let variables = recipe.locations.iter().filter_map(|location| location.variable.as_ref());
        variables.for_each(|name| environment.remove(name));
        for (name, value) in &recipe.env {
            environment.set(name, value.replace("{tmpdir}", &info.temporary_directory.to_string_lossy()));
        }
    }
    environment.set("HOME", &layout.agent_home);
    environment.set("TMPDIR", &info.temporary_directory);
    if layout.has_skipped_paths {
        // In a sparse checkout git would clear the bit of each file that exists.
        environment.set_git_config("sparse.expectFilesOutsideOfPatterns", "true");
    }
    install_user_settings(&layout.git_settings, info, environment)
}

/// Runs confined, because the agent may have left anything in its home.
pub fn populate_home(layout: &Layout, environment: &Environment) -> Result<()> {
    create_home_symlinks(layout);
    install_agent_files(&layout.agents, &layout.agent_home, environment)
}

/// What the agent put in a symlink's place stays.
fn create_home_symlinks(layout: &Layout) {
    let mut linked: Option<&Path> = None;
    for (relative, target) in &layout.home_symlinks {
        if relative.as_os_str().is_empty() || linked.is_some_and(|parent| relative.starts_with(parent)) {
            continue;
        }
        linked = target.as_ref().map(|_| relative.as_path());
        let symlink_path = layout.agent_home.join(relative);
        let present = fs::read_link(&symlink_path).ok();
        if present == *target {
            continue;
        }
        if present.is_some() {
            let _ = fs::remove_file(&symlink_path);
        }
        if let (Some(target), Some(parent)) = (target, symlink_path.parent()) {
            let _ = fs::create_dir_all(parent).and_then(|()| symlink(target, &symlink_path));
        }
    }
}
