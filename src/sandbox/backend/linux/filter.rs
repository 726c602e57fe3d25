//! The system calls that are refused, and those that the broker answers.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::*;

use super::syscalls::check_result;
use crate::error::{Cause, Error, Result};

/// Calls that are newer than some of libc's tables. They have one number on every architecture.
pub const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

const FIOSETOWN: u32 = 0x8901;
const SIOCSPGRP: u32 = 0x8902;
const F_SETOWN_EX: u32 = 15;
const FS_IOC_FSSETXATTR: u32 = 0x401c_5820;
const FS_IOC_ENABLE_VERITY: u32 = 0x4080_6685;
const SO_BINDTOIFINDEX: u32 = 62;

/// The kernel's `AUDIT_ARCH` for this build.
const ARCHITECTURE: Option<u32> = match std::env::consts::ARCH.as_bytes() {
    b"x86_64" => Some(0xc000_003e),
    b"aarch64" => Some(0xc000_00b7),
    _ => None,
};

/// What the C library's `link` and `unlink` call.
#[cfg(target_arch = "x86_64")]
const LINK_CALL: c_long = SYS_link;
#[cfg(target_arch = "x86_64")]
const UNLINK_CALL: c_long = SYS_unlink;
#[cfg(not(target_arch = "x86_64"))]
const LINK_CALL: c_long = SYS_linkat;
#[cfg(not(target_arch = "x86_64"))]
const UNLINK_CALL: c_long = SYS_unlinkat;

/// Once the broker has a call, a signal no longer interrupts it, so nothing is done twice. It needs Linux 5.19.
const LISTENER_FLAGS: c_ulong = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;

const BROKER: u32 = SECCOMP_RET_USER_NOTIF;
const ALLOW: u32 = SECCOMP_RET_ALLOW;

const fn fail(errno: c_int) -> u32 {
    SECCOMP_RET_ERRNO | errno as u32
}

/// A test of an argument's low 32 bits, which are all that the kernel reads of those tested here.
#[derive(Clone, Copy)]
enum When {
    Is(u32, u32),
    HasBit(u32, u32),
}
use When::{HasBit, Is};

/// The first rule that matches decides. A call that matches none is allowed.
#[derive(Clone)]
struct Filter(Vec<sock_filter>);

pub fn install_for_namespaces(has_published_ports: bool) -> Result<Option<OwnedFd>> {
    let mut filter = Filter::common()?;
    for family in [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK] {
        filter.rule(SYS_socket, &[Is(0, family as u32)], ALLOW);
    }
    // A network namespace doesn't hold AF_VSOCK.
    filter.rule(SYS_socket, &[], fail(EAFNOSUPPORT));
    // The process group reaches outside the PID namespace.
    filter.rule(SYS_kill, &[Is(0, 0)], BROKER);
    let mut full_filter = filter.clone();
    full_filter.all(&[SYS_linkat, LINK_CALL], BROKER);
    if has_published_ports {
        full_filter.all(&[SYS_bind], BROKER);
    }
    match full_filter.install(LISTENER_FLAGS).or_else(|_| filter.install(SECCOMP_FILTER_FLAG_NEW_LISTENER)) {
        // A container's manager already listens. Without a broker `kill(0, ...)` fails.
        Err(busy) if busy.raw_os_error() == Some(EBUSY) => filter.install(0),
        installed => installed,
    }
    .cause(|| "can't filter system calls")
}

pub fn install_for_landlock(broker_signals: bool) -> Result<OwnedFd> {
    let mut filter = Filter::common()?;
    filter.add_path_rules();
    filter.all(&[SYS_socket, SYS_connect, SYS_bind, SYS_listen], BROKER);
    // A datagram socket can send to any path. SOCK_RAW, which makes one too, has the same bit.
    filter.rule(SYS_socketpair, &[HasBit(1, SOCK_DGRAM as u32)], BROKER);
    filter.rule(SYS_socketpair, &[Is(0, AF_UNIX as u32)], ALLOW);
    filter.rule(SYS_socketpair, &[], fail(EAFNOSUPPORT));
    // Fast Open connects without `connect`, and these options send a loopback connection's packets elsewhere.
    for (call, flags) in [(SYS_sendto, 3), (SYS_sendmsg, 2), (SYS_sendmmsg, 3)] {
        filter.rule(call, &[HasBit(flags, MSG_FASTOPEN as u32)], fail(EOPNOTSUPP));
    }
    for (level, option) in [
        (SOL_SOCKET, SO_BINDTODEVICE as u32),
        (SOL_SOCKET, SO_BINDTOIFINDEX),
        (IPPROTO_IP, IP_OPTIONS as u32),
        (IPPROTO_IPV6, IPV6_RTHDR as u32),
        (IPPROTO_IPV6, IPV6_2292PKTOPTIONS as u32),
    ] {
        filter.rule(SYS_setsockopt, &[Is(1, level as u32), Is(2, option)], fail(EPERM));
    }
    filter.rule(SYS_setsockopt, &[Is(1, SOL_SOCKET as u32), Is(2, SO_REUSEPORT as u32)], BROKER);

    // Landlock doesn't govern a file's mode, owner, times or attributes.
    filter.all(&[SYS_fchmod, SYS_fchmodat, SYS_FCHMODAT2, SYS_fchown, SYS_fchownat, SYS_utimensat], BROKER);
    #[cfg(target_arch = "x86_64")]
    {
        filter.all(&[SYS_chmod, SYS_chown, SYS_lchown], BROKER);
        filter.all(&[SYS_utime, SYS_utimes, SYS_futimesat], fail(ENOSYS));
    }
    filter.all(&[SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_SETXATTRAT, SYS_FILE_SETATTR], fail(EOPNOTSUPP));
    filter.all(&[SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, SYS_REMOVEXATTRAT], fail(EOPNOTSUPP));
    for request in [FS_IOC_SETFLAGS as u32, FS_IOC_FSSETXATTR, FS_IOC_ENABLE_VERITY] {
        filter.rule(SYS_ioctl, &[Is(1, request)], fail(EOPNOTSUPP));
    }
    // /dev/pts holds the user's other terminals, so the broker opens the far end of the agent's own.
    filter.rule(SYS_ioctl, &[Is(1, TIOCGPTPEER as u32)], BROKER);
    // The broker must be able to read a caller's memory. Nothing inside holds a secret.
    filter.rule(SYS_prctl, &[Is(0, PR_SET_DUMPABLE as u32)], fail(0));

    // These are shared with the user's other processes.
    filter.all(&[SYS_shmget, SYS_shmat, SYS_shmctl, SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl], BROKER);
    filter.all(&[SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl, SYS_mq_open], BROKER);
    filter.all(&[SYS_mq_unlink], fail(ENOSYS));
    for call in [SYS_prlimit64, SYS_sched_setaffinity, SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler] {
        filter.rule(call, &[Is(0, 0)], ALLOW);
        filter.rule(call, &[], BROKER);
    }
    // The first argument of each may name a whole group or user.
    for (call, one_process) in [(SYS_setpriority, 0), (SYS_ioprio_set, 1)] {
        filter.rule(call, &[Is(0, one_process)], BROKER);
        filter.rule(call, &[], fail(EPERM));
    }
    if broker_signals {
        filter.all(&[SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo], BROKER);
        filter.rule(SYS_fcntl, &[Is(1, F_SETOWN as u32)], BROKER);
        filter.rule(SYS_fcntl, &[Is(1, F_SETOWN_EX)], fail(EPERM));
        filter.rule(SYS_ioctl, &[Is(1, FIOSETOWN)], fail(EPERM));
        filter.rule(SYS_ioctl, &[Is(1, SIOCSPGRP)], fail(EPERM));
        filter.all(&[SYS_pidfd_open, SYS_pidfd_send_signal], fail(ENOSYS));
    }
    Ok(filter.install(LISTENER_FLAGS).cause(|| "can't filter system calls")?.expect("a listener was asked for"))
}

impl Filter {
    const NUMBER: u32 = 0;
    const ARCHITECTURE: u32 = 4;
    const ARGUMENTS: u32 = 16;
    const X32_CALLS: u32 = 0x4000_0000;

    fn common() -> Result<Self> {
        let architecture = ARCHITECTURE.ok_or_else(|| Error::failed("it needs an x86-64 or ARM64 machine"))?;
        // Other calling conventions number their calls differently.
        let mut filter = Self(vec![
            load(Self::ARCHITECTURE),
            jump(BPF_JEQ, architecture, 1, 0),
            decide(SECCOMP_RET_KILL_PROCESS),
            load(Self::NUMBER),
            jump(BPF_JGE, Self::X32_CALLS, 0, 1),
            decide(fail(ENOSYS)),
        ]);
        // Typing into the terminal.
        for request in [TIOCSTI, TIOCLINUX] {
            filter.rule(SYS_ioctl, &[Is(1, request as u32)], fail(EPERM));
        }
        // io_uring passes by this filter, and keyrings and the kernel's log belong to no namespace.
        filter.all(&[SYS_io_uring_setup, SYS_keyctl, SYS_add_key, SYS_request_key, SYS_syslog], fail(ENOSYS));
        filter.all(&[SYS_bpf, SYS_perf_event_open], fail(EPERM));
        // In a user namespace of its own the agent could mount the user's control groups. `clone3` hides its flags.
        for call in [SYS_clone, SYS_unshare] {
            filter.rule(call, &[HasBit(0, CLONE_NEWUSER as u32)], fail(EPERM));
        }
        filter.rule(SYS_clone3, &[], fail(ENOSYS));
        Ok(filter)
    }

    /// Sends the broker the calls that create a file, and those of `shm_open`, `sem_open` and a terminal's name.
    /// A filter can't read a path, so it selects them by their flags. Ordinary reads never wait for the broker.
    fn add_path_rules(&mut self) {
        let has_no_directory = Is(0, AT_FDCWD as u32);
        self.add_open_rules(SYS_openat, 2, &[has_no_directory]);
        self.rule(SYS_mkdirat, &[has_no_directory], BROKER);
        #[cfg(target_arch = "x86_64")]
        {
            self.add_open_rules(SYS_open, 1, &[]);
            self.all(&[SYS_mkdir], BROKER);
        }
        for call in [LINK_CALL, UNLINK_CALL] {
            self.rule(
                call,
                if cfg!(target_arch = "x86_64") { &[] } else { std::slice::from_ref(&has_no_directory) },
                BROKER,
            );
        }
    }

    fn add_open_rules(&mut self, call: c_long, flags_index: u32, conditions: &[When]) {
        let has_any = |flags: c_int| HasBit(flags_index, flags as u32);
        self.rule(call, &[has_any(O_DIRECTORY | O_PATH)], ALLOW);
        // tar creates each file like this, by a relative path. `shm_open` and `sem_open` never set O_NOCTTY.
        self.rule(call, &[has_any(O_EXCL), has_any(O_NOCTTY)], ALLOW);
        self.rule(call, &[conditions, &[has_any(O_CREAT | O_RDWR)]].concat(), BROKER);
        self.rule(call, &[conditions, &[has_any(O_NOFOLLOW), has_any(O_CLOEXEC)]].concat(), BROKER);
        self.all(&[call], ALLOW);
    }

    fn all(&mut self, calls: &[c_long], action: u32) {
        for (index, call) in calls.iter().enumerate() {
            let to_decision = (calls.len() - 1 - index) as u8;
            self.0.push(jump(BPF_JEQ, *call as u32, to_decision, (to_decision == 0).into()));
        }
        self.0.push(decide(action));
    }

    /// Each rule begins and ends with the call's number loaded.
    fn rule(&mut self, call: c_long, conditions: &[When], action: u32) {
        if conditions.is_empty() {
            return self.all(&[call], action);
        }
        let mut left = 2 * conditions.len() as u8;
        self.0.push(jump(BPF_JEQ, call as u32, 0, left + 2));
        for condition in conditions {
            let (test, argument, value) = match *condition {
                Is(argument, value) => (BPF_JEQ, argument, value),
                HasBit(argument, bit) => (BPF_JSET, argument, bit),
            };
            left -= 2;
            self.0.extend([load(Self::ARGUMENTS + 8 * argument), jump(test, value, 0, left + 1)]);
        }
        self.0.extend([decide(action), load(Self::NUMBER)]);
    }

    fn install(&self, flags: c_ulong) -> io::Result<Option<OwnedFd>> {
        let mut code = [&self.0[..], &[decide(ALLOW)]].concat();
        let program = sock_fprog { len: code.len() as u16, filter: code.as_mut_ptr() };
        // Older kernels would otherwise turn off speculation for the whole tree, which slows compilers down.
        let all_flags = flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: the program outlives the call, which copies it.
        let result = check_result(unsafe { syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, all_flags, &program) })?;
        // SAFETY: with this flag the result is a new descriptor.
        Ok((flags & SECCOMP_FILTER_FLAG_NEW_LISTENER != 0).then(|| unsafe { OwnedFd::from_raw_fd(result as c_int) }))
    }
}

fn load(offset: u32) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset }
}

fn jump(test: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test | BPF_K) as u16, jt: if_true, jf: if_false, k: value }
}

fn decide(action: u32) -> sock_filter {
    sock_filter { code: (BPF_RET | BPF_K) as u16, jt: 0, jf: 0, k: action }
}
