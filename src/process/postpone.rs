//! Puts off the signals that would end muse, for a step that must not be left half done.

use crate::sync::lock;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::{mem, ptr};

use libc::{SIG_DFL, c_int, sigaction, sighandler_t};

const ENDING: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

static ARRIVED: AtomicI32 = AtomicI32::new(0);
/// Handlers belong to the whole process.
static TURN: Mutex<()> = Mutex::new(());

/// When it is dropped, a signal that came meanwhile takes effect.
pub struct Postponed {
    _turn: MutexGuard<'static, ()>,
}

/// A second signal of the same sort ends muse at once. Those that are ignored or handled stay so.
pub fn postpone_signals() -> Postponed {
    let turn = lock(&TURN);
    swap_handlers(SIG_DFL, remembering());
    Postponed { _turn: turn }
}

impl Drop for Postponed {
    fn drop(&mut self) {
        swap_handlers(remembering(), SIG_DFL);
        match ARRIVED.load(Ordering::SeqCst) {
            0 => {}
            signal => super::signals::die_by(signal),
        }
    }
}

fn remembering() -> sighandler_t {
    extern "C" fn remember(signal: c_int) {
        ARRIVED.store(signal, Ordering::SeqCst);
    }
    static HANDLER: extern "C" fn(c_int) = remember;
    HANDLER as sighandler_t
}

fn swap_handlers(expected: sighandler_t, replacement: sighandler_t) {
    for signal in ENDING {
        // SAFETY: zeroes are a valid `sigaction`, and the handler is the default or one that only stores a number.
        unsafe {
            let mut action: sigaction = mem::zeroed();
            if sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == expected {
                action.sa_sigaction = replacement;
                action.sa_flags = libc::SA_RESTART | libc::SA_RESETHAND;
                sigaction(signal, &action, ptr::null_mut());
            }
        }
    }
}
