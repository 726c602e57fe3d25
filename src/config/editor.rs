//! Edits `muse.toml` in place, and keeps its comments, encoding, line endings and permissions.

use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::merge::merge_toml;
use super::{Config, ConfigFile};
use crate::error::{Error, Result};
use crate::fs::{PinnedFile, build_write_error};

pub struct ConfigEditor {
    pub original: ConfigFile,
    /// The edited text, with LF line endings.
    text: String,
    target: PinnedFile,
}

impl ConfigEditor {
    pub fn open(path: &Path) -> Result<Self> {
        let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let original = ConfigFile { path: path.to_owned(), ..ConfigFile::read(&real_path)? };
        let create_error = |problem: &str| Error::usage(format!("{} {problem}; nothing was changed", path.display()));
        if original.text.parse::<toml::Table>().is_err() {
            return Err(create_error("is not valid TOML").help("`muse validate` shows where"));
        }
        // The agent may have created the symlink, to direct the edit at another file of the user's.
        let is_config =
            || real_path.extension() == path.extension() && toml::from_str::<Config>(&original.text).is_ok();
        if path.is_symlink() && !is_config() {
            return Err(create_error("is a symlink to a file that is not a muse config").help("remove the symlink"));
        }
        let target = PinnedFile::at(&real_path).map_err(|cause| build_write_error(path, &cause))?;
        Ok(Self { text: original.text.replace("\r\n", "\n"), original, target })
    }

    /// Returns `false` if the file has all of `tables` already.
    pub fn add_tables(&mut self, tables: &str) -> Result<bool> {
        let merged = merge_toml(&self.text, tables)?;
        let is_changed = merged.parse::<toml::Table>() != self.text.parse();
        if is_changed {
            self.text = merged;
        }
        Ok(is_changed)
    }

    /// The file as [`Self::save_file`] writes it.
    pub fn build_file(&self) -> ConfigFile {
        let has_crlf = self.original.text.split('\n').next().is_some_and(|line| line.ends_with('\r'));
        let text = if has_crlf { self.text.replace('\n', "\r\n") } else { self.text.clone() };
        ConfigFile { path: self.original.path.clone(), text }
    }

    pub fn save_file(&self) -> Result<()> {
        self.replace_target().map_err(|cause| build_write_error(&self.original.path, &cause))
    }

    fn replace_target(&self) -> io::Result<()> {
        let (current, mut start) = (self.target.open()?, Vec::new());
        (&current).take(3).read_to_end(&mut start)?;
        let text = self.build_file().text;
        let (encoding, bom_length) = Encoding::for_bom(&start).unwrap_or((encoding_rs::UTF_8, 0));
        let body: Vec<u8> = match encoding {
            _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        };
        self.target.replace(|mut file| {
            file.set_permissions(current.metadata()?.permissions())?;
            file.write_all(&[&start[..bom_length], &body].concat())
        })
    }
}
