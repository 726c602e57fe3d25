//! Signal handlers and masks.

use std::mem;

use libc::{c_int, sigaction, sighandler_t, sigset_t};

/// Returns the handler that was there.
pub fn handle(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: zeroes are a valid `sigaction`, and the handler is `report`, which makes one system call, or one that
    // was installed before.
    unsafe {
        let (mut action, mut before): (sigaction, sigaction) = (mem::zeroed(), mem::zeroed());
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_RESTART;
        sigaction(signal, &action, &mut before);
        before.sa_sigaction
    }
}

fn set_of(signals: &[c_int]) -> sigset_t {
    // SAFETY: the set is initialised before signals are added to it.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in signals {
            libc::sigaddset(&mut set, *signal);
        }
        set
    }
}

/// The signals that a thread had blocked.
pub struct Mask(sigset_t);

impl Mask {
    pub fn restore(&self) {
        change_mask(libc::SIG_SETMASK, &self.0);
    }
}

fn change_mask(how: c_int, set: &sigset_t) -> Mask {
    let mut before = set_of(&[]);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(how, set, &mut before) };
    Mask(before)
}

pub fn block_signals(signals: &[c_int]) -> Mask {
    change_mask(libc::SIG_BLOCK, &set_of(signals))
}

pub fn unblock(signal: c_int) {
    change_mask(libc::SIG_UNBLOCK, &set_of(&[signal]));
}

/// Whether `signal`, which is blocked, has been sent to this process since it was last forgotten.
pub fn is_pending(signal: c_int) -> bool {
    let mut pending = set_of(&[]);
    // SAFETY: the set is initialised.
    unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1 }
}

/// Ignoring a pending signal discards it. While it is blocked, the next one is kept all the same.
pub fn forget(signal: c_int) {
    handle(signal, libc::SIG_IGN);
}

/// Takes the signal's default action. For a stop, that returns when the process is continued.
pub fn stop_by(signal: c_int) {
    // A stop sent to the whole group may still be on its way here. With this one already waiting beside it, the
    // continue that ends either discards the other, and the process stops once.
    change_mask(libc::SIG_BLOCK, &set_of(&[signal]));
    // SAFETY: the signal is blocked until it has its default action, which runs no code of ours.
    unsafe { libc::raise(signal) };
    let before = handle(signal, libc::SIG_DFL);
    unblock(signal);
    handle(signal, before);
}

/// Ends this process as the command ended, so that a shell sees the same.
pub fn die_by(signal: c_int) -> ! {
    stop_by(signal);
    std::process::exit(128 + signal)
}

pub fn send_to(process: rustix::process::Pid, signal: c_int) {
    // SAFETY: the call takes two numbers.
    unsafe { libc::kill(process.as_raw_nonzero().get(), signal) };
}
