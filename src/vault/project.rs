//! A project, and locked access to its vault.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use age::DecryptError;

use super::format::{damaged, decode, encode};
use super::layer_files::LayerFiles;
use super::merge::{index_credential_ttls, merge_user_state};
use super::writable::WritableDirectories;
use super::{AppliedState, Home, Key, KeySource, KnownState, Recipient, Stamp, location};
use crate::catalog::Catalog;
use crate::config::{Config, FILE_NAME, IsolationStrength, USER_FILE_NAME};
use crate::connector::OrganisationLayer;
use crate::credential::provider::MAX_SECRET_BYTES;
use crate::error::{Cause, Error, Result};
use crate::secret::Secret;
use crate::sync::lock;

/// A `muse.toml`, or the user config, and the state that belongs to it.
#[derive(Clone)]
pub struct Project {
    /// In its canonical directory. A symlink isn't followed, or it could select another project's state.
    pub config_file: PathBuf,
    /// The directory of the config file, or the one in which `muse exec` runs with the user config.
    pub root: PathBuf,
    pub state_dir: PathBuf,
    pub home: Home,
    /// Shared with every applied state that this project loads.
    pub catalog: Catalog,
    key: Arc<Mutex<Option<Arc<Key>>>>,
    layer_files: Arc<LayerFiles>,
    /// The level of the sandbox that this process has started.
    isolation: Arc<OnceLock<IsolationStrength>>,
}

/// A vault was encrypted for another master key.
struct ForeignKey;

impl Project {
    pub fn new(config_file: PathBuf, state_dir: Option<PathBuf>, home: Home) -> Result<Self> {
        let state_dir = state_dir.or_else(|| Some(location::default_state(home.states.as_ref()?, &config_file)));
        let state_dir = state_dir.ok_or_else(|| {
            Error::usage("there is no home folder to keep state in").help("set HOME or MUSE_STATE_DIR")
        })?;
        Ok(Self::from_state(&KnownState { state_dir, config_file }, &home, &Catalog::load_built_in()))
    }

    /// The user config. `None` without a home directory.
    pub fn from_user_config(home: &Home, catalog: &Catalog) -> Option<Self> {
        let state =
            KnownState { state_dir: home.get_user_state_directory()?, config_file: home.get_user_config_file()? };
        Some(Self::from_state(&state, home, catalog))
    }

    /// The project that last used `state`.
    pub fn from_state(state: &KnownState, home: &Home, catalog: &Catalog) -> Self {
        let user_state_dir = home.get_user_state_directory().filter(|directory| *directory != state.state_dir);
        Self {
            layer_files: Arc::new(LayerFiles::new(user_state_dir.map(|directory| directory.join(location::VAULT)))),
            isolation: Arc::default(),
            root: crate::fs::get_parent_directory(&state.config_file).to_owned(),
            config_file: state.config_file.clone(),
            state_dir: state.state_dir.clone(),
            home: home.clone(),
            catalog: catalog.clone(),
            key: Arc::default(),
        }
    }

    pub fn is_user_config(&self) -> bool {
        self.home.get_user_state_directory().as_ref() == Some(&self.state_dir)
    }

    /// Whether it has a config file or a vault.
    pub fn exists(&self) -> bool {
        self.config_file.exists() || self.get_vault_path().exists()
    }

    /// The state that governs requests: the vault's, with the user config and the organisation policy merged in.
    pub fn load_state(&self) -> Result<AppliedState> {
        // Before the files are read, so that a concurrent change causes another load.
        self.layer_files.forget_absences();
        let fingerprint = self.layer_files.compute_fingerprint();
        let own = self.load_own_state()?;
        let user = self.load_user_state(own.config.names_accounts())?;
        let mut applied = self.merge_layers(own, user.as_ref())?;
        applied.stamp = applied.stamp.map(|stamp| stamp.with_layers(fingerprint));
        self.isolation.get().map_or(Ok(()), |strength| applied.layers.check_isolation(*strength))?;
        Ok(applied)
    }

    /// `user` comes from [`Project::load_user_state`].
    pub fn merge_layers(&self, mut own: AppliedState, user: Option<&AppliedState>) -> Result<AppliedState> {
        index_credential_ttls(&mut own)?;
        merge_user_state(&mut own, user)?;
        own.layers.organisations = self.load_organisation_layers()?;
        Ok(own)
    }

    pub fn load_organisation_layers(&self) -> Result<Vec<Arc<OrganisationLayer>>> {
        self.layer_files.load_organisation_layers(&self.catalog)
    }

    /// The applied user config, unless this is it. One under another master key is an error only if it `is_required`.
    pub fn load_user_state(&self, is_required: bool) -> Result<Option<AppliedState>> {
        let Some(user) = self.layer_files.has_user_vault().then(|| self.get_user_project()).flatten() else {
            return Ok(None);
        };
        match user.open_vault()? {
            Err(ForeignKey) if is_required => Err(user.create_foreign_key_error()),
            opened => Ok(opened.ok().flatten()),
        }
    }

    fn get_user_project(&self) -> Option<Self> {
        Some(Self { key: self.key.clone(), ..Self::from_user_config(&self.home, &self.catalog)? })
    }

    /// The project whose vault stores the credential of `service`, and the credential's name there.
    pub fn find_credential_owner<'a>(&self, applied: &'a AppliedState, service: &'a str) -> (Self, &'a str) {
        let account = applied.layers.accounts.get(service);
        let shared = account.and_then(|account| Some((self.get_user_project()?, account.service.as_str())));
        shared.unwrap_or_else(|| (self.clone(), service))
    }

    /// From now on the state doesn't load while an organisation policy requires more than `strength`.
    pub fn record_isolation(&self, strength: IsolationStrength) {
        self.isolation.get_or_init(|| strength);
    }

    /// What the vault holds, without the other layers.
    pub fn load_own_state(&self) -> Result<AppliedState> {
        self.load_optional_state()?.ok_or_else(|| self.create_not_applied_error())
    }

    /// Like [`Project::load_own_state`], but `None` before the first apply.
    pub fn load_optional_state(&self) -> Result<Option<AppliedState>> {
        self.open_vault()?.map_err(|ForeignKey| self.create_foreign_key_error())
    }

    fn open_vault(&self) -> Result<Result<Option<AppliedState>, ForeignKey>> {
        let vault = self.get_vault_path();
        let mut sealed = Vec::new();
        let stamp = match File::open(&vault).and_then(|mut file| file.read_to_end(&mut sealed).and(file.metadata())) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Ok(None)),
            file => Stamp::from_metadata(&file.cause(|| format!("can't read the vault {}", vault.display()))?),
        };
        let opened = match self.get_key()?.open(&sealed) {
            // The key may have been rotated while this process ran.
            Err(DecryptError::NoMatchingKeys) => {
                if let KeySource::Command(command) = &self.home.key {
                    // If it fails now, the error is that the first key doesn't open the vault.
                    let _ = command.refresh_output();
                }
                self.reload_key()?.open(&sealed)
            }
            opened => opened,
        };
        match opened {
            Ok(json) => Ok(Ok(Some(AppliedState { stamp: Some(stamp), ..decode(&json, &vault, &self.catalog)? }))),
            Err(DecryptError::NoMatchingKeys) => Ok(Err(ForeignKey)),
            Err(_) => Err(damaged(&vault)),
        }
    }

    fn create_foreign_key_error(&self) -> Error {
        Error::failed(format!(
            "the key in {} doesn't open the vault {}",
            self.home.key,
            self.get_vault_path().display()
        ))
        .help("set MUSE_AGE_KEY_FILE to the key that it was made with; if that is the one, the vault is damaged")
    }

    /// The state before the first apply.
    pub fn create_empty_state(&self) -> AppliedState {
        AppliedState::new(&self.root, &self.catalog)
    }

    /// A locked read-modify-write. Nothing is written if `change` fails or changes nothing.
    ///
    /// `change` runs only once there is disk space for its result: a refresh token that can't be stored is lost.
    pub fn update<T>(&self, change: impl FnOnce(&mut AppliedState) -> Result<T>) -> Result<T> {
        let size = self.read_vault_metadata()?.size();
        let _lock = self.lock_vault()?;
        let _reservation = crate::fs::SpaceReservation::reserve(&self.get_vault_path(), size + MAX_SECRET_BYTES)?;
        self.modify_state(|applied, first| if first { Err(self.create_not_applied_error()) } else { change(applied) })
    }

    /// A locked read-modify-write in which, without a vault, `change` gets an empty one and `true`.
    pub fn create_or_update<T>(&self, change: impl FnOnce(&mut AppliedState, bool) -> Result<T>) -> Result<T> {
        let _lock = self.lock_vault()?;
        self.modify_state(change)
    }

    fn modify_state<T>(&self, change: impl FnOnce(&mut AppliedState, bool) -> Result<T>) -> Result<T> {
        let existing = self.load_optional_state()?;
        let before = existing.as_ref().map(encode).transpose()?;
        let mut applied = existing.unwrap_or_else(|| self.create_empty_state());
        applied.stamp = None;
        let outcome = change(&mut applied, before.is_none())?;
        if before.is_none() {
            self.get_or_create_key()?;
        }
        self.write_label()?;
        if before != Some(encode(&applied)?) {
            self.write_state(&applied, &*self.reload_key()?)?;
        }
        Ok(outcome)
    }

    /// One `stat` for the vault and for each other layer that exists, cheap enough for every request.
    pub fn read_stamp(&self) -> Result<Stamp> {
        Ok(Stamp::from_metadata(&self.read_vault_metadata()?).with_layers(self.layer_files.compute_fingerprint()))
    }

    fn read_vault_metadata(&self) -> Result<fs::Metadata> {
        match fs::metadata(self.get_vault_path()) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Err(self.create_not_applied_error()),
            file => file.cause(|| format!("can't read the vault {}", self.get_vault_path().display())),
        }
    }

    /// What no agent may reach: the state of every project, the user config and the master key. Some may not exist.
    pub fn list_private_paths(&self) -> Vec<PathBuf> {
        let Home { states, keys, key } = &self.home;
        // Its target may be in a repository of dotfiles.
        let user_config = keys.as_ref().map(|keys| keys.join(USER_FILE_NAME)).filter(|file| file.is_symlink());
        let paths = [Some(&*self.state_dir), states.as_deref(), keys.as_deref(), key.path(), user_config.as_deref()];
        let mut paths: Vec<_> =
            paths.into_iter().flatten().map(|path| path.canonicalize().unwrap_or_else(|_| path.to_owned())).collect();
        paths.sort();
        paths.dedup_by(|inner, outer| inner.starts_with(outer));
        paths
    }

    /// The `file:` sources and `[exec] hide`, both in this worktree and in the one where they were applied.
    pub fn list_hidden_paths(&self, applied: &AppliedState) -> Vec<PathBuf> {
        applied.list_hidden_paths(&self.root)
    }

    pub fn agent_may_write(&self, config: &Config, path: &Path) -> bool {
        self.find_writable_directories(config).contains_path(path)
    }

    /// Resolves a path from the command line. Fails at a symlink that an agent may have created.
    pub fn resolve_trusted_symlinks(&self, config: &Config, path: &Path) -> Result<PathBuf> {
        self.find_writable_directories(config).resolve_trusted_symlinks(path)
    }

    /// The `PATH` for programs that muse starts outside the sandbox.
    pub fn build_search_path(&self, config: &Config) -> OsString {
        self.find_writable_directories(config).filter_search_path(&std::env::var_os("PATH").unwrap_or_default())
    }

    fn find_writable_directories(&self, config: &Config) -> WritableDirectories {
        WritableDirectories::new(&self.root, [config.exec.writable.clone(), self.list_work_trees()].concat())
    }

    /// The project's directory and its other worktrees. The user config's own directory is no agent's.
    pub fn list_work_trees(&self) -> Vec<PathBuf> {
        if self.is_user_config() && !self.has_workspace() {
            return Vec::new();
        }
        [vec![self.root.clone()], location::worktrees(&self.root.join(FILE_NAME))].concat()
    }

    /// Whether this is the user config, standing in for the `muse.toml` of another directory.
    pub(super) fn has_workspace(&self) -> bool {
        self.config_file.parent() != Some(&self.root) && self.is_user_config()
    }

    /// Holds the caches of `muse exec`, and identifies the agent's home. Directories without a `muse.toml` share none.
    pub fn get_workspace_directory(&self) -> PathBuf {
        match self.has_workspace() {
            true => location::get_workspace_directory(&self.state_dir, &self.root),
            false => self.state_dir.clone(),
        }
    }

    /// Creates the directory in which each running `muse exec` keeps what it must undo, and returns its canonical path.
    pub fn create_runs_directory(&self) -> Result<PathBuf> {
        let directory = self.home.states.as_ref().unwrap_or(&self.state_dir).join(".runs");
        let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(&directory);
        created.and_then(|()| directory.canonicalize()).cause(|| format!("can't create {}", directory.display()))
    }

    /// The master key, read once.
    pub fn get_key(&self) -> Result<Arc<Key>> {
        let loaded = lock(&self.key).clone();
        loaded.map_or_else(|| self.reload_key(), Ok)
    }

    /// The master key, made now if there is neither one nor a vault that needs one.
    pub fn get_or_create_key(&self) -> Result<Arc<Key>> {
        if !self.get_vault_path().exists() {
            self.home.key_or_new()?;
        }
        self.get_key()
    }

    pub(super) fn reload_key(&self) -> Result<Arc<Key>> {
        let key = Arc::new(self.home.load_key()?);
        *lock(&self.key) = Some(key.clone());
        Ok(key)
    }

    pub(super) fn get_vault_path(&self) -> PathBuf {
        self.state_dir.join(location::VAULT)
    }

    pub(super) fn lock_vault(&self) -> Result<File> {
        crate::fs::create_private_directory(&self.state_dir)?;
        crate::fs::lock(&self.state_dir.join("vault.lock"))
    }

    pub(super) fn write_state(&self, applied: &AppliedState, key: &Key) -> Result<()> {
        self.write_text(&encode(applied)?, key)
    }

    pub(super) fn write_text(&self, text: &Secret, key: &Key) -> Result<()> {
        crate::fs::replace(&self.get_vault_path(), &Recipient::seal(&[key.recipient()], text)?)?;
        let mark = self.state_dir.join(location::DEFAULT_KEY_MARK);
        // Only a hint, so the write has succeeded whatever becomes of it.
        let _ = match self.home.key.path() == self.home.default_key().as_deref() {
            true => crate::fs::lock(&mark).is_ok(),
            false => fs::remove_file(mark).is_ok(),
        };
        Ok(())
    }

    pub(super) fn write_label(&self) -> Result<()> {
        let config_file = location::label(&self.state_dir, &self.config_file);
        let (label, text) = (self.state_dir.join(location::LABEL), config_file.as_os_str().as_bytes());
        if fs::read(&label).is_ok_and(|written| written == text) { Ok(()) } else { crate::fs::replace(&label, text) }
    }

    /// The states whose projects are gone, one of which this project may have left behind.
    fn list_orphans(&self) -> Vec<KnownState> {
        self.home.list_states().into_iter().filter(KnownState::is_orphan).collect()
    }

    fn create_not_applied_error(&self) -> Error {
        let error = Error::usage(format!("{} has not been applied", self.config_file.display()));
        match &self.list_orphans()[..] {
            _ if self.is_user_config() => error.help("run `muse apply --user`"),
            [] => error.help("run `muse apply`"),
            [orphan] => error.help(format!(
                "if this project was moved here, run `muse state adopt '{}'`\notherwise run `muse apply`",
                crate::fs::get_parent_directory(&orphan.config_file).display()
            )),
            _ => error.help("if this project was moved, run `muse state adopt`\notherwise run `muse apply`"),
        }
    }
}
