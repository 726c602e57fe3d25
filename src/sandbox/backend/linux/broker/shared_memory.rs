//! A private `/dev/shm` for POSIX shared memory and named semaphores.
//!
//! The machine's directory holds the objects of the user's other programs, and Landlock can grant only all of it. So each
//! object is a memfd, and its names exist only here.

use std::collections::HashMap;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{MemfdFlags, Mode, OFlags, fchmod, memfd_create, open};
use rustix::io::{Errno, fcntl_dupfd_cloexec};

use super::call::{Answer, Call, Outcome, get_fd_path};

pub const SHARED_MEMORY_DIRECTORY: &str = "/dev/shm";

#[derive(Default)]
pub struct SharedMemory(HashMap<PathBuf, OwnedFd>);

impl SharedMemory {
    pub fn open_object(&mut self, call: &Call, path: &Path, flags: OFlags, mode: Mode) -> Outcome {
        let reopen = |object: &OwnedFd| {
            let kept_flags = flags & (OFlags::ACCMODE | OFlags::TRUNC | OFlags::APPEND | OFlags::NONBLOCK);
            open(get_fd_path(object), kept_flags | OFlags::CLOEXEC, Mode::empty())
        };
        let send_file = |file: OwnedFd| call.send_descriptor(file.as_fd(), flags.contains(OFlags::CLOEXEC));
        match self.0.get(path) {
            Some(_) if flags.contains(OFlags::CREATE | OFlags::EXCL) => Err(Errno::EXIST),
            Some(object) => send_file(reopen(object)?),
            None if flags.contains(OFlags::CREATE) => {
                let object = memfd_create("shm", MemfdFlags::CLOEXEC)?;
                let file = reopen(&object)?;
                fchmod(&object, mode)?;
                send_file(file).inspect(|_| drop(self.0.insert(path.into(), object)))
            }
            None => Err(Errno::NOENT),
        }
    }

    pub fn link_object(&mut self, source: &Path, destination: PathBuf) -> Outcome {
        let object = self.0.get(source).ok_or(Errno::NOENT)?;
        if self.0.contains_key(&destination) {
            return Err(Errno::EXIST);
        }
        self.0.insert(destination, fcntl_dupfd_cloexec(object, 0)?);
        Ok(Answer::Done)
    }

    pub fn unlink_object(&mut self, path: &Path) -> Outcome {
        self.0.remove(path).map(|_| Answer::Done).ok_or(Errno::NOENT)
    }
}
