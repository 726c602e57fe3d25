//! What the user's projects have in common.

use std::path::{Path, PathBuf};

use super::{Key, KeySource, KnownState, location};
use crate::config::USER_FILE_NAME;
use crate::error::{Error, Result};
use crate::fs::resolve_real_path;

#[derive(Clone)]
pub struct Home {
    /// Holds the default state directory of every project.
    pub states: Option<PathBuf>,
    /// Holds the default key.
    pub keys: Option<PathBuf>,
    pub key: KeySource,
}

impl Home {
    pub const KEY_FILE: &str = "key.txt";

    /// In its canonical directory.
    pub fn get_user_config_file(&self) -> Option<PathBuf> {
        Some(resolve_real_path(Path::new("/"), self.keys.as_ref()?).join(USER_FILE_NAME))
    }

    pub fn get_user_state_directory(&self) -> Option<PathBuf> {
        Some(self.states.as_ref()?.join(location::USER_STATE))
    }

    pub fn list_states(&self) -> Vec<KnownState> {
        self.states.as_deref().map(KnownState::all).unwrap_or_default()
    }

    /// The states in the default directory, and `current` if it is elsewhere.
    pub fn list_states_including(&self, current: Option<KnownState>) -> Vec<KnownState> {
        let mut states = self.list_states();
        states.extend(current.filter(|current| states.iter().all(|state| state.state_dir != current.state_dir)));
        states
    }

    /// The master key as it is stored now.
    pub fn load_key(&self) -> Result<Key> {
        self.key.load()?.ok_or_else(|| {
            Error::failed(format!("the master key {} is missing", self.key)).help(
                "put it back from your backup, or set MUSE_AGE_KEY or MUSE_AGE_KEY_FILE\n\
                 if it is lost, delete the folders that `muse state list` shows, and apply again",
            )
        })
    }

    /// The master key, made now unless some project's vault is waiting for a missing one to come back.
    pub fn key_or_new(&self) -> Result<Key> {
        if !self.list_states().iter().any(|state| state.state_dir.join(location::DEFAULT_KEY_MARK).exists()) {
            self.key.create_default()?;
        }
        self.load_key()
    }

    pub(super) fn default_key(&self) -> Option<PathBuf> {
        self.keys.as_ref().map(|keys| keys.join(Self::KEY_FILE))
    }
}
