//! The list of files in which a scan has found a stored secret. Each path in it ends in a NUL.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::error::{Cause, Result};
use crate::sandbox::path_list::{decode_paths, encode_paths};
use crate::sandbox::paths::Layout;

pub fn read_remembered_files(layout: &Layout) -> Result<BTreeSet<PathBuf>> {
    let list = get_list_path(layout);
    match fs::read(&list) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(BTreeSet::new()),
        result => Ok(decode_paths(&result.cause(|| format!("can't read {}", list.display()))?)),
    }
}

pub fn remember_file(layout: &Layout, file: &Path) -> Result<()> {
    let list = get_list_path(layout);
    let opened = File::options().create(true).append(true).open(&list);
    opened.and_then(|mut it| it.write_all(&encode_paths([file]))).cause(|| format!("can't write {}", list.display()))
}

fn get_list_path(layout: &Layout) -> PathBuf {
    layout.agent_home.with_extension("hidden")
}
