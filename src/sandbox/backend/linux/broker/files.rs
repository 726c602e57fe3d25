//! Changes to a file's mode, owner and times, which Landlock doesn't govern.

use std::os::fd::{AsRawFd, OwnedFd};

use rustix::fs::{AtFlags, FileType, Gid, Mode, Timespec, Timestamps, Uid};
use rustix::fs::{chmod, chownat, fstat, utimensat};
use rustix::io::{Errno, Result};

use super::call::{Answer, Call, Outcome, convert_result, get_fd_path, read_fd_target};
use super::policy::BrokerPolicy;
use crate::sandbox::backend::linux::filter::SYS_FCHMODAT2;

/// Makes the change if the file is in a writable directory.
pub fn change_metadata(call: &Call, policy: &BrokerPolicy) -> Outcome {
    let writable = |file: Result<OwnedFd>| {
        let file = file?;
        if read_fd_target(&file).is_ok_and(|path| policy.is_writable(&path)) || fstat(&file)?.st_nlink == 0 {
            Ok(file)
        } else {
            Err(Errno::PERM)
        }
    };
    let by_descriptor = || writable(call.open_descriptor(call.get_int(0)));
    let at = |flags: i32| writable(open_path_argument(call, call.get_int(0), 1, flags));
    #[cfg(target_arch = "x86_64")]
    let by_path = |flags: i32| writable(open_path_argument(call, libc::AT_FDCWD, 0, flags));
    match call.number {
        libc::SYS_fchmod => set_mode(&by_descriptor()?, call.get_int(1)),
        libc::SYS_fchmodat => set_mode(&at(0)?, call.get_int(2)),
        SYS_FCHMODAT2 => set_mode(&at(call.get_int(3))?, call.get_int(2)),
        libc::SYS_fchown => set_owner(&by_descriptor()?, call.get_int(1), call.get_int(2)),
        libc::SYS_fchownat => set_owner(&at(call.get_int(4))?, call.get_int(2), call.get_int(3)),
        libc::SYS_utimensat if call.arguments[1] == 0 => set_times(&by_descriptor()?, call),
        libc::SYS_utimensat => set_times(&at(call.get_int(3))?, call),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => set_mode(&by_path(0)?, call.get_int(1)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => set_owner(&by_path(0)?, call.get_int(1), call.get_int(2)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => set_owner(&by_path(libc::AT_SYMLINK_NOFOLLOW)?, call.get_int(1), call.get_int(2)),
        _ => Err(Errno::NOSYS),
    }
    .map(|()| Answer::Done)
}

fn open_path_argument(call: &Call, directory: i32, path_argument: usize, flags: i32) -> Result<OwnedFd> {
    match call.read_path(path_argument)? {
        path if path.as_os_str().is_empty() && flags & libc::AT_EMPTY_PATH != 0 => call.open_descriptor(directory),
        path => call.open_path(directory, &path, flags & libc::AT_SYMLINK_NOFOLLOW == 0),
    }
}

fn set_mode(file: &OwnedFd, mode: i32) -> Result<()> {
    // SAFETY: the path ends in NUL, and the other arguments are numbers.
    let result = unsafe { libc::syscall(SYS_FCHMODAT2, file.as_raw_fd(), c"".as_ptr(), mode, libc::AT_EMPTY_PATH) };
    // Kernels before 6.6 lack that call, and some container runtimes forbid it.
    match convert_result(result) {
        Err(Errno::NOSYS | Errno::PERM) => {}
        result => return result.map(drop),
    }
    if FileType::from_raw_mode(fstat(file)?.st_mode) == FileType::Symlink {
        return Err(Errno::OPNOTSUPP);
    }
    chmod(get_fd_path(file), Mode::from_raw_mode(mode as u32))
}

fn set_owner(file: &OwnedFd, user: i32, group: i32) -> Result<()> {
    let given = |id: i32| (id != -1).then_some(id as u32);
    chownat(file, "", given(user).map(Uid::from_raw), given(group).map(Gid::from_raw), AtFlags::EMPTY_PATH)
}

fn set_times(file: &OwnedFd, call: &Call) -> Result<()> {
    let mut times = [Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_NOW }; 2];
    if call.arguments[2] != 0 {
        let bytes = call.read_bytes(2, 32)?;
        let word = |index: usize| i64::from_ne_bytes(bytes.as_chunks().0[index]);
        times = [0, 2].map(|first| Timespec { tv_sec: word(first), tv_nsec: word(first + 1) as _ });
    }
    utimensat(file, c"", &Timestamps { last_access: times[0], last_modification: times[1] }, AtFlags::EMPTY_PATH)
}
