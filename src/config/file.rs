//! `muse.toml` on disk.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Config;
use crate::error::{Error, Result};
use crate::fs::read_text;
use crate::secret::sha256_hex;

pub const FILE_NAME: &str = "muse.toml";
pub const USER_FILE_NAME: &str = "config.toml";
const MAX_BYTES: u64 = 1024 * 1024;

/// The text of a config file, not yet checked.
#[derive(Clone)]
pub struct ConfigFile {
    pub path: PathBuf,
    pub text: String,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        match read_text(path, MAX_BYTES) {
            Ok(text) => Ok(Self { path: path.to_owned(), text }),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                let flag = if path.ends_with(Path::new("muse").join(USER_FILE_NAME)) { " --user" } else { "" };
                Err(Error::usage(format!("{} doesn't exist", path.display()))
                    .help(format!("to start one, run `muse init{flag}`")))
            }
            Err(cause) => Err(Error::usage(format!("can't read {}: {cause}", path.display()))),
        }
    }

    pub fn digest(&self) -> String {
        sha256_hex(self.text.as_bytes())
    }

    /// The digest of what the file says, whatever its comments and layout.
    pub fn meaning(&self) -> Option<String> {
        let config: Config = toml::from_str(&self.text).ok()?;
        Some(sha256_hex(&serde_json::to_vec(&config).ok()?))
    }
}
