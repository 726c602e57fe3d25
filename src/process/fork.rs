//! Forking without `exec`, and what a forked process needs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fs, io};

use rustix::process::Pid;

/// Whether a copy of this process would be sound: a lock held by another thread would stay held in it for ever.
pub fn check_single_threaded() -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    match fs::metadata("/proc/self/task") {
        Ok(tasks) if tasks.nlink() > 3 => Err(io::Error::other("a thread is already running")),
        _ => Ok(()),
    }
}

/// Returns `None` in the new process.
pub fn fork_process() -> io::Result<Option<Pid>> {
    check_single_threaded()?;
    // SAFETY: there is one thread, so the copy finds no lock held and no structure half changed.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

/// Runs `work` and exits, so that a copy of muse never returns into muse's code or runs its destructors.
pub fn run_and_exit(work: impl FnOnce()) -> ! {
    let status = if catch_unwind(AssertUnwindSafe(work)).is_ok() { 0 } else { 125 };
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(status) }
}

/// 0 for a group whose leader is outside the PID namespace.
pub fn get_process_group(process: Option<Pid>) -> i32 {
    // SAFETY: the call takes a number.
    unsafe { libc::getpgid(Pid::as_raw(process)) }
}

/// Marks every descriptor except stdin, stdout and stderr.
pub fn set_close_on_exec() -> io::Result<()> {
    // SAFETY: it changes a flag, and closes nothing.
    #[cfg(target_os = "linux")]
    if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } == 0 {
        return Ok(());
    }
    for entry in std::fs::read_dir("/dev/fd")? {
        if let Ok(descriptor @ 3..) = entry?.file_name().to_string_lossy().parse::<i32>() {
            // SAFETY: as above.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}
