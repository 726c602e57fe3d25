//! System call wrappers that both Linux back ends use.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities, set_no_new_privs};

use crate::error::{Cause, Result};

/// The device files that the agent may open.
pub const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// Opens a canonical path. Another session's agent may be swapping part of it for a symlink right now.
pub fn open_canonical(path: &Path) -> io::Result<OwnedFd> {
    Ok(openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

/// Gives up every capability but `kept`, for good: not even root regains one by running a program.
pub fn drop_privileges(kept: CapabilitySet) -> Result<()> {
    let drop = || {
        set_no_new_privs(true)?;
        let kept = capabilities(None)?.permitted & kept;
        set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() })
    };
    drop().cause(|| "can't give up privileges")
}

/// The result of a call through libc.
pub fn check_result(result: impl Into<i64>) -> io::Result<i64> {
    match result.into() {
        -1 => Err(io::Error::last_os_error()),
        value => Ok(value),
    }
}
