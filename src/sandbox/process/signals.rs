//! Signals, turned into messages.

use std::marker::PhantomData;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::atomic::{AtomicI32, Ordering};

use libc::{c_int, sighandler_t};
use rustix::net::{SendFlags, send};

use crate::process::signals::{Mask, block_signals, handle};
use crate::sandbox::channel::{Channel, Message};

const FORWARDED: [c_int; 11] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGWINCH,
    libc::SIGTSTP,
    libc::SIGTTIN,
    libc::SIGTTOU,
    libc::SIGCONT,
];

/// The socket that [`report`] writes to.
static DESTINATION: AtomicI32 = AtomicI32::new(-1);

extern "C" fn report(signal: c_int) {
    // SAFETY: the handler is installed only while a `Forwarding` borrows the channel that owns this descriptor.
    let socket = unsafe { BorrowedFd::borrow_raw(DESTINATION.load(Ordering::Relaxed)) };
    let _ = send(socket, &Message::Signal(signal).encode(), SendFlags::DONTWAIT);
}

/// While it lives, signals become messages.
pub struct Forwarding<'a>(Vec<(c_int, sighandler_t)>, PhantomData<&'a Channel>);

impl Drop for Forwarding<'_> {
    fn drop(&mut self) {
        for (signal, before) in &self.0 {
            handle(*signal, *before);
        }
    }
}

/// Sends what a terminal or a supervisor may signal. The command inherits what is ignored, as under `nohup`.
pub fn forward_to(channel: &Channel) -> Forwarding<'_> {
    report_to(channel, &FORWARDED)
}

pub fn report_to<'a>(channel: &'a Channel, signals: &[c_int]) -> Forwarding<'a> {
    DESTINATION.store(channel.as_fd().as_raw_fd(), Ordering::Relaxed);
    let handler = report as extern "C" fn(c_int) as sighandler_t;
    Forwarding(signals.iter().map(|signal| (*signal, handle(*signal, handler))).collect(), PhantomData)
}

pub fn block_forwarded() -> Mask {
    block_signals(&FORWARDED)
}
