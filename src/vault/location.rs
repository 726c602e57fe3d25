//! Which state belongs to which config file.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::fs::{get_xdg_directory, read_text, resolve_real_path};
use crate::secret::sha256_hex;

pub const VAULT: &str = "vault.age";
/// Holds the path of the config file in the clear, so that states can be listed without their keys.
pub const LABEL: &str = "project";
/// Is there while the vault is encrypted to the key that muse keeps by itself.
pub const DEFAULT_KEY_MARK: &str = "uses-default-key";

/// The state directory of the user config. The name of every other ends with a digest.
pub const USER_STATE: &str = "user";
/// In the user's state: one directory for each place where `muse exec` has run without a `muse.toml`.
const WORKSPACES: &str = "workspaces";

pub fn get_workspace_directory(user_state_dir: &Path, root: &Path) -> PathBuf {
    user_state_dir.join(WORKSPACES).join(state_name(&root.join(LABEL)))
}

fn list_workspace_roots(user_state_dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(user_state_dir.join(WORKSPACES)).into_iter().flatten().flatten();
    let labels = entries.filter_map(|entry| fs::read(entry.path().join(LABEL)).ok());
    labels.map(|label| OsStr::from_bytes(&label).into()).collect()
}

/// `own_directories`, and the others in which some agent of this user can write. `states` holds the state directories.
pub fn list_agent_directories(states: Option<&Path>, own_directories: Vec<PathBuf>) -> Vec<PathBuf> {
    let projects = states.into_iter().flat_map(KnownState::all).filter(|state| !state.state_dir.ends_with(USER_STATE));
    let projects = projects.filter_map(|state| Some(state.config_file.parent()?.to_owned()));
    let workspaces = states.into_iter().flat_map(|states| list_workspace_roots(&states.join(USER_STATE)));
    let data = get_xdg_directory("XDG_DATA_HOME", ".local/share");
    let agent_homes = data.map(|data| resolve_real_path(Path::new("/"), &data.join("homes")));
    // `muse exec` refuses a project that contains the home directory.
    let home = resolve_real_path(Path::new("/"), Path::new("~"));
    let directories = projects.chain(workspaces).chain(agent_homes).chain(own_directories);
    directories.filter(|directory| directory.is_absolute() && !home.starts_with(directory)).collect()
}

/// The default state directory: one for the same file in every worktree of a repository.
///
/// The agent of a project in a subdirectory can write the repository's list of worktrees, and could pass for the project
/// at the top. So a file that has a vault, by itself or through a worktree further out, never gets another.
pub fn default_state(states: &Path, config_file: &Path) -> PathBuf {
    let state_of = |identity: &Path| states.join(state_name(identity));
    let mut further_out = git_tops(config_file).skip(1).filter_map(|top| claim(top, config_file)).map(|it| it.shared);
    let has_vault = |identity: &Path| state_of(identity).join(VAULT).exists();
    match has_vault(config_file) || further_out.any(|identity| has_vault(&identity)) {
        true => state_of(config_file),
        false => state_of(&in_main_worktree(config_file)),
    }
}

/// The config file that a state is listed under.
pub fn label(state_dir: &Path, config_file: &Path) -> PathBuf {
    if state_dir.ends_with(state_name(config_file)) { config_file.to_owned() } else { in_main_worktree(config_file) }
}

fn state_name(identity: &Path) -> String {
    let folder = identity.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let readable: String = folder.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    let digest = sha256_hex(identity.as_os_str().as_bytes());
    format!("{}-{}", readable.trim_matches('-'), &digest[..16]).trim_start_matches('-').to_owned()
}

/// Anybody can write a `.git` file that names a repository, so the repository must name the worktree in return.
fn in_main_worktree(config_file: &Path) -> PathBuf {
    let confirmed = |top| claim(top, config_file).filter(|it| listed_worktree(&it.entry).as_deref() == Some(top));
    git_tops(config_file).next().and_then(confirmed).map_or_else(|| config_file.to_owned(), |it| it.shared)
}

/// The directories above `config_file` that hold a `.git`, the nearest first.
fn git_tops(config_file: &Path) -> impl Iterator<Item = &Path> {
    config_file.ancestors().skip(1).filter(|folder| folder.join(".git").exists())
}

/// What the `.git` file of a linked worktree says.
struct Claim {
    /// Its place in the repository's list.
    entry: PathBuf,
    /// Where the config file is in the main worktree.
    shared: PathBuf,
}

fn claim(worktree: &Path, config_file: &Path) -> Option<Claim> {
    let named = worktree.join(line_in(&worktree.join(".git"))?.strip_prefix("gitdir: ")?);
    // The list itself isn't followed: the agent may have made it a symlink.
    let repository = named.parent().filter(|list| list.ends_with("worktrees"))?.parent()?.canonicalize().ok()?;
    let main = if repository.ends_with(".git") { repository.parent()? } else { &repository };
    let shared = main.join(config_file.strip_prefix(worktree).ok()?);
    Some(Claim { entry: repository.join("worktrees").join(named.file_name()?), shared })
}

/// The top directory of each worktree of the repository that holds `config_file`.
pub fn worktrees(config_file: &Path) -> Vec<PathBuf> {
    let shared = in_main_worktree(config_file);
    let Some(main) = shared.ancestors().find(|folder| folder.join(".git").is_dir() || is_bare(folder)) else {
        return Vec::new();
    };
    let entries = [".git/worktrees", "worktrees"].into_iter().flat_map(|list| fs::read_dir(main.join(list))).flatten();
    entries.flatten().filter_map(|entry| listed_worktree(&entry.path())).chain([main.to_owned()]).collect()
}

fn listed_worktree(entry: &Path) -> Option<PathBuf> {
    entry.join(line_in(&entry.join("gitdir"))?).parent()?.canonicalize().ok()
}

fn line_in(file: &Path) -> Option<String> {
    read_text(file, 8192).ok().map(|text| text.trim_end_matches(['\r', '\n']).to_owned())
}

fn is_bare(folder: &Path) -> bool {
    folder.join("worktrees").is_dir() && folder.join("HEAD").is_file()
}

/// A state directory that holds a vault.
pub struct KnownState {
    pub state_dir: PathBuf,
    pub config_file: PathBuf,
}

impl KnownState {
    pub fn at(state_dir: &Path) -> Option<Self> {
        let label = fs::read(state_dir.join(LABEL)).unwrap_or_default();
        let state = Self { state_dir: state_dir.to_owned(), config_file: OsStr::from_bytes(&label).into() };
        state_dir.join(VAULT).exists().then_some(state)
    }

    /// The states in the directory where muse keeps them by default.
    pub fn all(states: &Path) -> Vec<Self> {
        let folders = fs::read_dir(states).into_iter().flatten().flatten();
        let mut all: Vec<_> = folders.filter_map(|folder| Self::at(&folder.path())).collect();
        all.sort_by(|a, b| a.config_file.cmp(&b.config_file));
        all
    }

    /// Its project has been moved or deleted. The directory of a bare repository never holds the file itself.
    pub fn is_orphan(&self) -> bool {
        !self.config_file.exists() && !self.config_file.ancestors().any(is_bare)
    }
}
