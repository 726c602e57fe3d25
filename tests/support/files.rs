//! Paths, file contents and digests.

use std::fs;
use std::path::{Path, PathBuf};

/// The concatenated contents of every regular file under `directory`, decoded as lossy UTF-8.
pub fn read_files_recursively(directory: &Path) -> String {
    let read_entry = |entry: fs::DirEntry| match entry.file_type().unwrap() {
        kind if kind.is_dir() => read_files_recursively(&entry.path()),
        kind if kind.is_file() => String::from_utf8_lossy(&fs::read(entry.path()).unwrap_or_default()).into_owned(),
        _ => String::new(),
    };
    fs::read_dir(directory).into_iter().flatten().flatten().map(read_entry).collect()
}

/// `target/tools`, for `[exec] readable`. Only the `clients` program installs into it.
pub fn get_tools_directory() -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tools");
    fs::create_dir_all(&directory).unwrap();
    directory.canonicalize().unwrap()
}

pub fn compute_sha256_hex(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}
