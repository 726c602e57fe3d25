//! Resolves and reads paths that the agent may have modified.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::error::{Error, Result};

/// `path` as an absolute path from `root`, with `~` expanded and every existing symlink resolved.
pub fn resolve_real_path(root: &Path, path: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let mut real = PathBuf::new();
    for part in in_home.unwrap_or_else(|| root.join(path)).components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}

/// Fails if a component of the path `applied` has become a symlink.
pub fn reject_symlinks(applied: &Path) -> Result<()> {
    match applied.ancestors().find(|part| part.is_symlink()) {
        None => Ok(()),
        Some(link) => Err(Error::failed(format!("{} has become a symbolic link since it was applied", link.display()))
            .help("remove the link, or run `muse apply` to accept where it leads")),
    }
}

/// The text of a regular file of at most `limit` bytes. It doesn't block if `path` is a FIFO.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    if !file.metadata()?.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it is not a regular file"));
    }
    read_bounded_text(file, limit)
}

/// Reads `reader` to its end as text. Fails if it has more than `limit` bytes.
pub fn read_bounded_text(reader: impl Read, limit: u64) -> io::Result<String> {
    let invalid = |why: String| io::Error::new(io::ErrorKind::InvalidData, why);
    let mut bytes = Vec::with_capacity(4096);
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(invalid(format!("it is larger than {} KiB", limit / 1024)));
    }
    let text = crate::text::decode(&bytes).filter(|text| !text.contains('\0'));
    text.map(Into::into).ok_or_else(|| invalid("it is not UTF-8 text; save it as UTF-8".into()))
}
