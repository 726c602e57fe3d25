//! Calls that may name `/dev/shm`, `/dev/pts` or a shared temporary directory.
//!
//! Every other path proceeds to Landlock, so a caller gains nothing by changing the path after it was read.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use super::call::{Answer, Call, Outcome};
use super::policy::BrokerPolicy;
use super::shared_memory::{SHARED_MEMORY_DIRECTORY, SharedMemory};
use super::terminals::open_terminal_by_index;
use crate::text::clip;

/// Private at the `namespaces` level, which Landlock can't provide.
const SHARED_DIRECTORIES: [&str; 3] = ["/tmp", "/var/tmp", SHARED_MEMORY_DIRECTORY];

#[derive(Clone, Copy)]
pub enum PathOperation {
    Open,
    MakeDirectory,
    /// With the index of the destination argument.
    Link(usize),
    Unlink,
}

/// The operation of a call, and the index of its first path argument.
pub fn get_path_operation(call: &Call) -> Option<(PathOperation, usize)> {
    Some(match call.number {
        libc::SYS_openat => (PathOperation::Open, 1),
        libc::SYS_mkdirat => (PathOperation::MakeDirectory, 1),
        libc::SYS_linkat => (PathOperation::Link(3), 1),
        libc::SYS_unlinkat => (PathOperation::Unlink, 1),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => (PathOperation::Open, 0),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_mkdir => (PathOperation::MakeDirectory, 0),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_link => (PathOperation::Link(1), 0),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_unlink => (PathOperation::Unlink, 0),
        _ => return None,
    })
}

pub fn handle_path_call(
    call: &Call,
    (operation, index): (PathOperation, usize),
    policy: &BrokerPolicy,
    shared_memory: &mut SharedMemory,
) -> Outcome {
    let Ok(path) = call.read_path(index) else { return Ok(Answer::Proceed) };
    let is_candidate = matches!(path.as_os_str().as_bytes().first_chunk(), Some(b"/dev/" | b"/tmp/" | b"/var/"))
        && !policy.is_writable(&path);
    if !is_candidate {
        return Ok(Answer::Proceed);
    }
    let is_object = |path: &Path| {
        path.parent() == Some(SHARED_MEMORY_DIRECTORY.as_ref()) && policy.layout.get_access(path).is_none()
    };
    let flags = OFlags::from_bits_retain(call.get_int(index + 1) as u32);
    match operation {
        PathOperation::Open if is_object(&path) => {
            let mode = Mode::from_raw_mode(call.get_int(index + 2) as u32 & 0o777);
            return shared_memory.open_object(call, &path, flags, mode);
        }
        PathOperation::Open
            if let Some(index) = path.to_str().and_then(|it| it.strip_prefix("/dev/pts/")?.parse().ok()) =>
        {
            return open_terminal_by_index(call, index, flags);
        }
        PathOperation::Link(destination_index) if is_object(&path) => {
            if let Some(destination) = call.read_path(destination_index).ok().filter(|it| is_object(it)) {
                return shared_memory.link_object(&path, destination);
            }
        }
        PathOperation::Unlink if is_object(&path) => return shared_memory.unlink_object(&path),
        PathOperation::Open if flags.contains(OFlags::CREATE) => report_shared_directory(&path, policy),
        // `mkdir -p` also tries the existing parents of an open directory.
        PathOperation::MakeDirectory if !policy.layout.trees.keys().any(|tree| tree.starts_with(&path)) => {
            report_shared_directory(&path, policy);
        }
        _ => {}
    }
    Ok(Answer::Proceed)
}

/// Sends a note if Landlock is about to deny the creation of `path` in a shared temporary directory.
pub fn report_shared_directory(path: &Path, policy: &BrokerPolicy) {
    let Some(directory) = SHARED_DIRECTORIES.into_iter().find(|directory| path.starts_with(directory)) else { return };
    let Some(real) = path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok()) else { return };
    // Every JVM tries this directory, and runs without it.
    let is_optional = path.to_string_lossy().starts_with("/tmp/hsperfdata_");
    let is_in_home = std::env::home_dir().is_some_and(|home| home.starts_with(directory) && real.starts_with(home));
    if is_optional
        || is_in_home
        || path == directory
        || !real.starts_with(directory)
        || policy.layout.get_access(&real).is_some()
    {
        return;
    }
    let text = format!(
        "refused to create {}: at `landlock` there is no private {directory}, only $TMPDIR; to share the machine's, add \
         `writable = [\"{directory}\"]` to `[exec]` and run `muse apply`",
        clip(&path.to_string_lossy(), 200)
    );
    policy.notes.send_note(directory, &text);
}
