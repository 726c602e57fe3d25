//! What muse knows about each coding agent. It is data: one file in `recipes/` for each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::{Map, Value};

const RECIPE_TEXTS: [(&str, &str); 5] = [
    ("aider", include_str!("recipes/aider.toml")),
    ("claude", include_str!("recipes/claude.toml")),
    ("codex", include_str!("recipes/codex.toml")),
    ("gemini", include_str!("recipes/gemini.toml")),
    ("opencode", include_str!("recipes/opencode.toml")),
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// The tables that `muse init` writes.
    pub starter: String,
    /// Environment variables for the sandbox. `{tmpdir}` is its temporary directory.
    pub env: BTreeMap<String, String>,
    /// If one of these has a surrogate, the agent uses a stored key, and [`SettingsFile::set_with_key`] applies.
    pub key_variables: Vec<String>,
    /// Directories that the agent writes, relative to its home. They are never symlinks to the user's.
    pub state_directories: Vec<PathBuf>,
    pub login_callback: Option<LoginCallback>,
    pub locations: Vec<Location>,
}

/// A login flow that redirects the user's browser to a fixed port on loopback.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoginCallback {
    /// The kind of the connector that forwards the login.
    pub kind: String,
    pub port: u16,
    /// Exists in the agent's home after a login.
    pub file: PathBuf,
}

/// A directory in which the agent looks for the user's files. The lists are relative to it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Location {
    /// Relative to the home directory.
    pub directory: PathBuf,
    /// The environment variable that replaces `directory` outside the sandbox.
    pub variable: Option<String>,
    /// Hidden even where `[exec]` opens the directory. One component may be `*`.
    pub credentials: Vec<String>,
    /// Files and directories that are copied, with credentials masked.
    pub copy: Vec<PathBuf>,
    /// Directories that are too large to copy, and are readable through a symlink.
    pub link: Vec<PathBuf>,
    pub settings: Vec<SettingsFile>,
}

/// A file that the user, the recipe and the agent all contribute to. In a dotted key, `*` matches any member.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SettingsFile {
    /// Its extension selects the format: TOML, YAML, or JSON with comments.
    pub file: PathBuf,
    /// For a file that is mostly state, the only keys that are copied. `{project}` matches the project's path.
    pub keep: Vec<String>,
    /// Keys that supply a credential, or name something that exists only outside the sandbox.
    pub remove: Vec<String>,
    /// Keys with command lines, at any depth. The scripts that they name are copied.
    pub commands: Vec<String>,
    /// Keys with paths, at any depth. What they name is copied.
    pub paths: Vec<String>,
    /// Starts a file inclusion that `}` ends. Outside `paths` a value with one is removed, since it is usually a key.
    pub inclusion_prefix: Option<String>,
    /// Replaces the user's values.
    pub set: Map<String, Value>,
    pub set_with_key: Map<String, Value>,
    pub append: Vec<ListAddition>,
}

/// Items for the array `key`, in each table that the dotted key `table` matches.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListAddition {
    pub table: String,
    /// A table without this key is skipped.
    pub required_key: Option<String>,
    pub key: String,
    /// `{NAME:20}` is the last 20 characters of the environment variable `NAME`.
    pub items: Vec<String>,
}

/// Parses the recipe of the coding agent `name` on first use.
pub fn load_recipe(name: &str) -> Option<&'static Recipe> {
    static RECIPES: [OnceLock<Recipe>; RECIPE_TEXTS.len()] = [const { OnceLock::new() }; _];
    let index = RECIPE_TEXTS.iter().position(|(recipe_name, _)| *recipe_name == name)?;
    Some(RECIPES[index].get_or_init(|| {
        toml::from_str(RECIPE_TEXTS[index].1).unwrap_or_else(|cause| panic!("the recipe {name} is invalid: {cause}"))
    }))
}

/// The tables that `muse init` writes for the coding agent `name`.
pub fn get_recipe(name: &str) -> Option<&'static str> {
    load_recipe(name).map(|recipe| recipe.starter.as_str())
}

pub fn list_recipe_names<'a>() -> [&'a str; RECIPE_TEXTS.len()] {
    RECIPE_TEXTS.map(|(name, _)| name)
}
