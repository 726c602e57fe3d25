//! One system call that waits for the broker, and the means to look at its caller.

use std::collections::HashMap;
use std::ffi::{CStr, OsStr};
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, open, openat, openat2, readlinkat_raw};
use rustix::io::{Errno, Result, pread, pwrite};
use rustix::path::DecInt;
use rustix::process::Pid;

use crate::sandbox::backend::linux::syscalls::check_result;

const MAX_CACHED_THREADS: usize = 64;
const MIN_PAGE_BYTES: u64 = 4096;

pub type Outcome = Result<Answer>;

pub enum Answer {
    /// The call returns 0.
    Done,
    /// The call returns this value.
    Value(i64),
    /// The kernel makes the call after all.
    Proceed,
    /// The caller has its answer, or will get it from another thread.
    Given,
}

#[derive(Clone)]
pub struct Call {
    pub number: libc::c_long,
    pub arguments: [u64; 6],
    pub thread: Pid,
    id: u64,
    listener: Arc<NotificationListener>,
}

pub struct NotificationListener {
    descriptor: OwnedFd,
    /// `/proc/TID/fd` of recent callers. It refers to the thread itself, and is empty once that has exited.
    descriptor_directories: Mutex<HashMap<Pid, OwnedFd>>,
}

impl NotificationListener {
    pub fn new(descriptor: OwnedFd) -> Arc<Self> {
        // Lets caller and broker switch on one processor. Kernels before 6.6 can't, and are only slower.
        const SYNC_WAKE_UP: libc::c_ulong = 1;
        // SAFETY: the request takes a number.
        unsafe { libc::ioctl(descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Arc::new(Self { descriptor, descriptor_directories: Mutex::default() })
    }
}

impl Call {
    /// Waits for a call. When no process is left to make one it returns `None`, or on older kernels blocks forever.
    pub fn receive_next(listener: &Arc<NotificationListener>) -> Option<Self> {
        let descriptor = &listener.descriptor;
        loop {
            // SAFETY: the structure holds only numbers, and the kernel wants it zeroed.
            let mut notification: libc::seccomp_notif = unsafe { mem::zeroed() };
            // SAFETY: the request fills in this structure. It fails if the caller has since been interrupted.
            if unsafe { libc::ioctl(descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notification) } == 0 {
                let (number, arguments) = (notification.data.nr.into(), notification.data.args);
                let thread = Pid::from_raw(notification.pid as i32)?;
                return Some(Self { number, arguments, thread, id: notification.id, listener: listener.clone() });
            }
            let mut ready = [PollFd::new(descriptor, PollFlags::IN)];
            if poll(&mut ready, None).is_ok() && ready[0].revents().contains(PollFlags::HUP) {
                return None;
            }
        }
    }

    pub fn send_response(&self, outcome: Outcome) {
        let (val, error, flags) = match outcome {
            Ok(Answer::Given) => return,
            Ok(Answer::Done) => (0, 0, 0),
            Ok(Answer::Value(value)) => (value, 0, 0),
            Ok(Answer::Proceed) => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(errno) => (0, -errno.raw_os_error(), 0),
        };
        let response = libc::seccomp_notif_resp { id: self.id, val, error, flags };
        // SAFETY: the request reads this structure. It fails only if the caller has died.
        let _ = unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
    }

    /// Makes the call return a descriptor for `file`.
    pub fn send_descriptor(&self, file: BorrowedFd, close_on_exec: bool) -> Outcome {
        self.add_descriptor(file, close_on_exec, libc::SECCOMP_ADDFD_FLAG_SEND as u32).map(|_| Answer::Given)
    }

    /// Gives the caller a descriptor for `file`, and returns its number.
    pub fn add_descriptor(&self, file: BorrowedFd, close_on_exec: bool, flags: u32) -> Result<i32> {
        let request = libc::seccomp_notif_addfd {
            id: self.id,
            flags,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        // SAFETY: the request reads this structure.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) }
    }

    /// # Safety
    /// `request` must read a `T` and write nothing.
    unsafe fn control<T>(&self, request: libc::Ioctl, argument: &T) -> Result<i32> {
        // SAFETY: the caller's promise.
        convert_result(unsafe { libc::ioctl(self.listener.descriptor.as_raw_fd(), request, argument) })
            .map(|it| it as i32)
    }

    /// Fails if the caller has died, in which case its thread id may be another process's.
    fn check_caller(&self) -> Result<()> {
        // SAFETY: the request reads the id.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &self.id) }.map(drop)
    }

    /// An argument that is an `int`.
    pub fn get_int(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }

    pub fn get_proc_path(&self, name: impl std::fmt::Display) -> PathBuf {
        format!("/proc/{}/{name}", self.thread.as_raw_nonzero()).into()
    }

    /// Opens one of the caller's entries in /proc, and makes sure that its number hadn't passed to another process.
    fn open_own(&self, name: impl std::fmt::Display, flags: OFlags) -> Result<OwnedFd> {
        let file = open(self.get_proc_path(name), flags | OFlags::CLOEXEC, Mode::empty())?;
        self.check_caller().map(|()| file)
    }

    /// Copies the `length` bytes that an argument points to.
    pub fn read_bytes(&self, index: usize, length: usize) -> Result<Vec<u8>> {
        Some(self.read_up_to(index, length)?).filter(|bytes| bytes.len() == length).ok_or(Errno::FAULT)
    }

    pub fn read_path(&self, index: usize) -> Result<PathBuf> {
        // Most paths are short, and each page that is read has to be pinned.
        let usual_length = (MIN_PAGE_BYTES - self.arguments[index] % MIN_PAGE_BYTES).min(256) as usize;
        for length in [usual_length, libc::PATH_MAX as usize] {
            let bytes = self.read_up_to(index, length)?;
            if let Ok(path) = CStr::from_bytes_until_nul(&bytes) {
                return Ok(OsStr::from_bytes(path.to_bytes()).into());
            }
        }
        Err(Errno::NAMETOOLONG)
    }

    fn read_up_to(&self, index: usize, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0_u8; length];
        let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let remote = libc::iovec { iov_base: self.arguments[index] as _, iov_len: length };
        // SAFETY: the call writes at most `length` bytes to `bytes`.
        let byte_count = match unsafe { libc::process_vm_readv(self.thread.as_raw_pid(), &local, 1, &remote, 1, 0) } {
            // Some container runtimes forbid that call.
            -1 => pread(self.open_own("mem", OFlags::RDONLY)?, &mut bytes[..], self.arguments[index])
                .map_err(|_| Errno::FAULT)?,
            byte_count => self.check_caller().map(|()| byte_count as usize)?,
        };
        bytes.truncate(byte_count);
        Ok(bytes)
    }

    /// Copies `bytes` to where an argument points.
    pub fn write_bytes(&self, index: usize, bytes: &[u8]) -> Result<()> {
        let byte_count = pwrite(self.open_own("mem", OFlags::WRONLY)?, bytes, self.arguments[index]);
        if byte_count == Ok(bytes.len()) { Ok(()) } else { Err(Errno::FAULT) }
    }

    /// What one of the caller's descriptors stands for, or its working directory for `AT_FDCWD`. It can't be read.
    pub fn open_descriptor(&self, descriptor: i32) -> Result<OwnedFd> {
        if descriptor == libc::AT_FDCWD {
            return self.open_own("cwd", OFlags::PATH);
        }
        let open_entry = |directory: &OwnedFd| {
            openat(directory, DecInt::new(descriptor), OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
        };
        let mut directories = self.listener.descriptor_directories.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Ok(file)) = directories.get(&self.thread).map(open_entry) {
            return Ok(file);
        }
        if directories.len() == MAX_CACHED_THREADS {
            directories.clear();
        }
        let directory = self.open_own("fd", OFlags::PATH)?;
        let file = open_entry(&directory);
        directories.insert(self.thread, directory);
        file.map_err(|errno| if errno == Errno::NOENT { Errno::BADF } else { errno })
    }

    /// What `path` means to the caller.
    pub fn open_path(&self, directory: i32, path: &Path, follow: bool) -> Result<OwnedFd> {
        // C libraries reach an open file by this name, which here would mean the broker's.
        if let Some(descriptor) = path.strip_prefix("/proc/self/fd").ok().and_then(|name| name.to_str()?.parse().ok()) {
            return self.open_descriptor(descriptor);
        }
        let flags = OFlags::PATH | OFlags::CLOEXEC | if follow { OFlags::empty() } else { OFlags::NOFOLLOW };
        let start = (!path.is_absolute()).then(|| self.open_descriptor(directory)).transpose()?;
        openat2(start.as_ref().map_or(CWD, AsFd::as_fd), path, flags, Mode::empty(), ResolveFlags::NO_MAGICLINKS)
    }
}

/// A name for an open file that nobody can redirect.
pub fn get_fd_path(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Where an open file lies.
pub fn read_fd_target(file: &OwnedFd) -> Result<PathBuf> {
    static OWN_DESCRIPTORS: OnceLock<Result<OwnedFd>> = OnceLock::new();
    let directory =
        OWN_DESCRIPTORS.get_or_init(|| open("/proc/self/fd", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()));
    // The kernel returns less than PATH_MAX bytes here, or an error.
    let mut buffer = [MaybeUninit::uninit(); libc::PATH_MAX as usize];
    let (target, _) = readlinkat_raw(directory.as_ref().map_err(|errno| *errno)?, DecInt::from_fd(file), &mut buffer)
        .map_err(|_| Errno::ACCESS)?;
    Ok(OsStr::from_bytes(target).into())
}

/// The result of a call through libc.
pub fn convert_result(result: impl Into<i64>) -> Result<i64> {
    check_result(result).map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::IO))
}
