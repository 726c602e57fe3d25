//! Opens the slave side of the agent's own pseudo-terminals. `/dev/pts` also holds the user's other terminals.

use std::fs;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, open};
use rustix::io::Errno;

use super::call::{Answer, Call, Outcome};
use crate::sandbox::backend::linux::tree;

/// `TIOCGPTPEER`.
pub fn open_terminal_peer(call: &Call) -> Outcome {
    let fdinfo_path = call.get_proc_path(format_args!("fdinfo/{}", call.get_int(0)));
    let index = read_terminal_index(&fdinfo_path).ok_or(Errno::NOTTY)?;
    open_slave(call, &fdinfo_path, index, OFlags::from_bits_retain(call.get_int(2) as u32))
}

/// `open` of `/dev/pts/INDEX`. Unless a process inside holds the master, Landlock decides.
pub fn open_terminal_by_index(call: &Call, index: u32, flags: OFlags) -> Outcome {
    let processes = std::iter::once(call.thread).chain(tree::list_descendants());
    let directories = processes.flat_map(|process| fs::read_dir(format!("/proc/{}/fdinfo", process.as_raw_nonzero())));
    let is_master = |path: &PathBuf| read_terminal_index(path) == Some(index);
    match directories.flatten().flatten().map(|entry| entry.path()).find(is_master) {
        Some(fdinfo_path) => open_slave(call, &fdinfo_path, index, flags),
        None => Ok(Answer::Proceed),
    }
}

fn open_slave(call: &Call, master_fdinfo_path: &Path, index: u32, requested: OFlags) -> Outcome {
    let flags = (requested & (OFlags::ACCMODE | OFlags::NONBLOCK)) | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = open(format!("/dev/pts/{index}"), flags, Mode::empty())?;
    // If the master was closed meanwhile, the index could be another program's. An open slave prevents its reuse.
    if read_terminal_index(master_fdinfo_path) != Some(index) {
        return Err(Errno::IO);
    }
    call.send_descriptor(slave.as_fd(), requested.contains(OFlags::CLOEXEC))
}

/// `None` unless the descriptor is the master side of a pseudo-terminal.
fn read_terminal_index(fdinfo_path: &Path) -> Option<u32> {
    let fields = fs::read_to_string(fdinfo_path).ok()?;
    fields.lines().find_map(|line| line.strip_prefix("tty-index:")?.trim().parse().ok())
}
