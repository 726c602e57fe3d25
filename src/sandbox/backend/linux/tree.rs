//! The supervisor's descendants, which are the processes of the sandbox.

use std::fs;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};

use crate::error::{Cause, Result};

/// Bounds a chain of parents, which reused PIDs could make cyclic.
const MAX_DEPTH: usize = 4096;

/// Makes the supervisor the ancestor of every process inside, however that detaches itself.
pub fn adopt_orphans() -> Result<()> {
    set_child_subreaper(Some(getpid())).cause(|| "can't watch over the command's processes")
}

/// Under muse's name the supervisor would catch `killall muse`, and take that for a signal to the whole group.
pub fn rename_process() {
    unsafe extern "C" {
        static program_invocation_name: *mut u8;
    }
    const NAME: &std::ffi::CStr = c"sandbox-supervisor";
    let _ = rustix::thread::set_name(NAME);
    let length: usize = std::env::args_os().map(|argument| argument.len() + 1).sum();
    // SAFETY: the kernel laid the arguments end to end in writable memory, from where this points. The supervisor has its
    // own copy of them, has one thread, and doesn't read them again.
    let arguments = unsafe { std::slice::from_raw_parts_mut(program_invocation_name, length) };
    arguments.fill(0);
    arguments.iter_mut().zip(NAME.to_bytes()).take(length - 1).for_each(|(old, new)| *old = *new);
}

/// Kills every descendant, and returns when none is left.
pub fn kill_descendants() {
    while wait(WaitOptions::NOHANG).is_ok() {
        if getpid().is_init() {
            // SAFETY: the call takes two numbers. From the first process of a PID namespace it reaches only that one.
            unsafe { libc::kill(-1, libc::SIGKILL) };
        } else if list_descendants().filter(|process| kill_process(*process, Signal::KILL).is_ok()).count() == 0 {
            // What is left has become another user's, as under sudo without confinement.
            return;
        }
        if wait(WaitOptions::empty()).is_err_and(|errno| errno != Errno::INTR) {
            return;
        }
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
    }
}

pub fn list_descendants() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    processes.filter(|process| is_descendant(*process))
}

/// `task` may be a process or a thread.
pub fn is_descendant(task: Pid) -> bool {
    let supervisor = getpid();
    std::iter::successors(read_status_field(task, "PPid:"), |parent| read_status_field(*parent, "PPid:"))
        .take(MAX_DEPTH)
        .any(|parent| parent == supervisor)
}

/// A line of `/proc/PID/status` that names a process. The one line that a process chooses has its breaks escaped.
pub fn read_status_field(task: Pid, field: &str) -> Option<Pid> {
    let status = fs::read(format!("/proc/{}/status", task.as_raw_nonzero())).ok()?;
    let value = status.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(field.as_bytes()))?;
    Pid::from_raw(str::from_utf8(value).ok()?.trim().parse().ok()?)
}
