//! Hard links between the writable trees of the `namespaces` level, as from a package cache to the project.
//!
//! Each tree is a mount of its own, and Linux refuses a link between mounts. So the broker makes the link through the
//! machine's mount, after it has resolved both paths as the agent sees them.

use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags, StatVfsMountFlags, StatxFlags};
use rustix::fs::{fstat, fstatvfs, linkat, openat2, statx};

use super::call::{Answer, Call, Outcome, get_fd_path, read_fd_target};
use crate::sandbox::backend::linux::syscalls::open_canonical;
use crate::sandbox::paths::{Access, Layout};

/// Each writable tree, with a descriptor on the machine's mount.
pub struct WritableTrees(Vec<(PathBuf, OwnedFd)>);

impl WritableTrees {
    /// Must be called before the root is replaced.
    pub fn open_all(layout: &Layout) -> Self {
        let paths = layout.trees.iter().filter(|(_, access)| **access == Access::Write).map(|(path, _)| path);
        Self(paths.filter_map(|path| Some((path.clone(), open_canonical(path).ok()?))).collect())
    }

    /// `link` and `linkat`. The kernel handles every call that is not a link between two writable trees.
    pub fn link_file(&self, call: &Call) -> Outcome {
        let Some((source, directory, name)) = self.resolve_arguments(call) else { return Ok(Answer::Proceed) };
        linkat(CWD, get_fd_path(&source), directory, name, AtFlags::SYMLINK_FOLLOW).map(|()| Answer::Done)
    }

    /// The source file and the destination directory on the machine's mount, and the new name.
    fn resolve_arguments(&self, call: &Call) -> Option<(OwnedFd, OwnedFd, PathBuf)> {
        let ((source_base, source_index), (destination_base, destination_index), flags) = match call.number {
            libc::SYS_linkat => ((call.get_int(0), 1), (call.get_int(2), 3), call.get_int(4)),
            _ => ((libc::AT_FDCWD, 0), (libc::AT_FDCWD, 1), 0),
        };
        if flags & !libc::AT_SYMLINK_FOLLOW != 0 {
            return None;
        }
        let source = call.open_path(source_base, &call.read_path(source_index).ok()?, flags != 0).ok()?;
        let destination = call.read_path(destination_index).ok()?;
        // `name` has no slash, so it can't leave the directory.
        let bytes = destination.as_os_str().as_bytes();
        let (parent, name) = bytes.split_at(memchr::memrchr(b'/', bytes).map_or(0, |index| index + 1));
        let parent = Path::new(OsStr::from_bytes(if parent.is_empty() { b"." } else { parent }));
        let directory = call.open_path(destination_base, parent, true).ok()?;

        let get_status = |file| statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID | StatxFlags::TYPE).ok();
        let source_status = get_status(&source)?;
        let is_regular = FileType::from_raw_mode(source_status.stx_mode.into()) == FileType::RegularFile;
        if !is_regular || source_status.stx_mnt_id == get_status(&directory)?.stx_mnt_id {
            return None;
        }
        Some((self.reopen_outside(&source)?, self.reopen_outside(&directory)?, OsStr::from_bytes(name).into()))
    }

    /// The same inode on the machine's mount. `None` for a readable, protected, hidden or replaced path.
    fn reopen_outside(&self, file: &OwnedFd) -> Option<OwnedFd> {
        if fstatvfs(file).ok()?.f_flag.contains(StatVfsMountFlags::RDONLY) {
            return None;
        }
        let path = read_fd_target(file).ok()?;
        let (tree, relative) = self.0.iter().find_map(|(root, tree)| Some((tree, path.strip_prefix(root).ok()?)))?;
        let (flags, resolve) = (OFlags::PATH | OFlags::CLOEXEC, ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS);
        let outside = openat2(tree, Path::new(".").join(relative), flags, Mode::empty(), resolve).ok()?;
        let get_identity = |file| fstat(file).ok().map(|status| (status.st_dev, status.st_ino));
        (get_identity(file)? == get_identity(&outside)?).then_some(outside)
    }
}
