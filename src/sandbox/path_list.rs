//! Lists of paths as bytes. Each path ends in a NUL.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub fn encode_paths(paths: impl IntoIterator<Item: AsRef<Path>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_ref().as_os_str().as_bytes(), b"\0"].concat()).collect()
}

pub fn decode_paths(bytes: &[u8]) -> BTreeSet<PathBuf> {
    bytes.split(|byte| *byte == 0).filter(|path| !path.is_empty()).map(|path| OsStr::from_bytes(path).into()).collect()
}
