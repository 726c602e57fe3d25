//! The file system of the `namespaces` level: an empty root, and the layout mounted into it.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;

use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, fstat, openat2};
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags, mount, mount_change, mount_remount,
    move_mount, open_tree, unmount,
};

use crate::error::{Cause, Result};
use crate::sandbox::backend::linux::syscalls::{DEVICES, check_result};
use crate::sandbox::paths::{Access, Layout};

/// Where the session's files are.
pub const FILES: &str = "/run/muse";
pub const PRIVATE_COPIES: &str = "/run/muse/git";
pub const EMPTY_FILE: &str = "/run/muse/empty";
pub const EMPTY_DIRECTORY: &str = "/run/muse/empty.d";

const DEVICE_SYMLINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];

const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

/// Replaces the root. It stays writable until [`seal_root`].
pub fn replace_root(layout: &Layout, as_root: bool, hosts: &str) -> Result<()> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).cause(|| "mounting is forbidden")?;
    let mut copies = Vec::new();
    let devices = DEVICES.iter().map(Path::new).filter(|device| device.exists()).map(|device| (device, Access::Read));
    for (path, access) in devices.chain(layout.trees.iter().map(|(path, access)| (path.as_path(), *access))) {
        copies.push((path, clone_tree(path, access).cause(|| format!("can't mount {}", path.display()))?));
    }
    if let Some(directory) = &layout.private_copies {
        let tree = clone_tree(directory, Access::Write).cause(|| format!("can't mount {}", directory.display()))?;
        copies.push((Path::new(PRIVATE_COPIES), tree));
    }
    // The terminal needs a name inside, for `ttyname`.
    let terminal = [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()]
        .into_iter()
        .find_map(|stream| rustix::termios::ttyname(stream, Vec::new()).ok())
        .and_then(|name| clone_tree(Path::new(std::ffi::OsStr::from_bytes(name.as_bytes())), Access::Read).ok());
    copies.extend(terminal.map(|terminal| (Path::new("/dev/console"), terminal)));

    enter_empty_root(as_root).cause(|| "can't mount a new root and /proc")?;
    // All is made before anything real is mounted, so nothing can be made in a real directory.
    for (path, tree) in &copies {
        make_mount_point(path, tree).cause(|| format!("can't make {}", path.display()))?;
    }
    let device_symlinks =
        DEVICE_SYMLINKS.iter().map(|(symlink_path, target)| (Path::new(symlink_path), Path::new(target)));
    for (symlink_path, target) in
        device_symlinks.chain(layout.symlinks.iter().map(|(symlink_path, target)| (&**symlink_path, &**target)))
    {
        make_parent(symlink_path)
            .and_then(|()| symlink(target, symlink_path))
            .cause(|| format!("can't make {}", symlink_path.display()))?;
    }
    for (path, tree) in &copies {
        attach_tree(tree, path).cause(|| format!("can't mount {}", path.display()))?;
    }
    use_stub_resolver(hosts).cause(|| "can't replace the resolver's settings")
}

/// Makes the root read-only, so that a write outside the layout fails and is not quietly lost.
pub fn seal_root(layout: &Layout) -> Result<()> {
    mount_remount("/", PLAIN | MountFlags::BIND | MountFlags::RDONLY, "").cause(|| "can't seal the root")?;
    std::env::set_current_dir(&layout.working_directory)
        .cause(|| format!("can't enter {}", layout.working_directory.display()))
}

fn enter_empty_root(as_root: bool) -> io::Result<()> {
    let mount_new = |kind: &str, path: &str, flags, options: &CStr| {
        fs::create_dir_all(path).and_then(|()| Ok(mount(kind, path, kind, flags, options)?))
    };
    // Any directory will do to stand on.
    mount_new("tmpfs", "/dev", PLAIN, c"mode=755")?;
    // Even with no capability, root could write to /proc/sys.
    let for_root = if as_root { MountFlags::RDONLY } else { MountFlags::empty() };
    mount_new("proc", "/dev/proc", PLAIN | MountFlags::NOEXEC | for_root, c"")?;
    std::env::set_current_dir("/dev")?;
    rustix::process::pivot_root(".", ".")?;
    unmount(".", UnmountFlags::DETACH)?;
    std::env::set_current_dir("/")?;
    mount_new("tmpfs", "/tmp", PLAIN, c"mode=1777")?;
    mount_new("tmpfs", "/var/tmp", PLAIN, c"mode=1777")?;
    mount_new("tmpfs", "/dev/shm", PLAIN, c"mode=1777")?;
    mount_new("devpts", "/dev/pts", MountFlags::NOSUID | MountFlags::NOEXEC, c"newinstance,ptmxmode=0666,mode=620")?;
    fs::create_dir_all(EMPTY_DIRECTORY)?;
    fs::write(EMPTY_FILE, "")
}

/// The machine's `hosts` file would give an allowed name an address that leads nowhere from here.
fn use_stub_resolver(hosts: &str) -> io::Result<()> {
    for (name, text) in [("resolv.conf", "nameserver 127.0.0.1\nsearch .\n"), ("hosts", hosts)] {
        let (replacement, original) = (Path::new(FILES).join(name), Path::new("/etc").join(name));
        if original.symlink_metadata().is_ok() {
            fs::write(&replacement, text)?;
            attach_tree(&clone_tree(&replacement, Access::Read)?, &original)?;
        }
    }
    Ok(())
}

/// A detached copy of the mounts at and below the canonical `path`. A symlink there is copied, not followed.
pub fn clone_tree(path: &Path, access: Access) -> io::Result<OwnedFd> {
    const UNFOLLOWED: OFlags = OFlags::PATH.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_EMPTY_PATH;
    let tree = open_tree(openat2(CWD, path, UNFOLLOWED, Mode::empty(), ResolveFlags::NO_SYMLINKS)?, "", flags)?;
    if access == Access::Read {
        let change = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
        let (file, whole) = (tree.as_raw_fd(), libc::AT_EMPTY_PATH | libc::AT_RECURSIVE);
        // SAFETY: the path ends in NUL, and the size is that of the structure, which is only read.
        check_result(unsafe {
            libc::syscall(libc::SYS_mount_setattr, file, c"".as_ptr(), whole, &change, size_of_val(&change))
        })?;
    }
    Ok(tree)
}

/// A symlink at `path` is covered, not followed.
pub fn attach_tree(tree: &OwnedFd, path: &Path) -> io::Result<()> {
    Ok(move_mount(tree.as_fd(), "", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?)
}

fn make_mount_point(path: &Path, tree: &OwnedFd) -> io::Result<()> {
    match FileType::from_raw_mode(fstat(tree)?.st_mode) {
        FileType::Directory => fs::create_dir_all(path),
        _ => make_parent(path).and_then(|()| File::create(path).map(drop)),
    }
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
