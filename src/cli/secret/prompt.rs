//! Asks for a secret on the terminal. It takes a paste whole, or the lines after the first would reach the shell.

use std::io::{self, ErrorKind, Write};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::stdio::stdin;
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr};
use serde::de::IgnoredAny;

/// A paste comes faster than this, and a person slower.
const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
const CTRL_C: u8 = 0x03;
const CTRL_D: u8 = 0x04;
const CTRL_H: u8 = 0x08;
const CTRL_U: u8 = 0x15;
const BACKSPACE: u8 = 0x7f;

/// Of an answer longer than `limit`, only enough is kept to show that.
pub fn ask(question: &str, limit: usize) -> io::Result<Vec<u8>> {
    let _silence = EchoGuard::begin()?;
    write!(io::stderr(), "{question}")?;
    let mut typed = Vec::new();
    loop {
        let key = next_key()?;
        match key {
            CTRL_C => return Err(io::Error::new(ErrorKind::Interrupted, "it was cancelled")),
            CTRL_D => return Ok(typed),
            _ if typed.len() > limit => {}
            CTRL_U => typed.clear(),
            // The bytes that continue a character go with it.
            BACKSPACE | CTRL_H => while typed.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {},
            _ => typed.push(key),
        }
        if matches!(key, b'\n' | b'\r') && !more_follows()? && (typed.len() > limit || !is_unfinished_json(&typed)) {
            return Ok(typed);
        }
    }
}

/// Unbuffered, so that [`more_follows`] sees all that is unread.
fn next_key() -> io::Result<u8> {
    let mut key = [0];
    match rustix::io::retry_on_intr(|| rustix::io::read(stdin(), &mut key))? {
        0 => Err(ErrorKind::UnexpectedEof.into()),
        _ => Ok(key[0]),
    }
}

fn more_follows() -> io::Result<bool> {
    Ok(rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], Some(&PAUSE)))? > 0)
}

fn is_unfinished_json(typed: &[u8]) -> bool {
    typed.trim_ascii_start().starts_with(b"{")
        && serde_json::from_slice::<IgnoredAny>(typed).is_err_and(|why| why.is_eof())
}

/// While it lasts the terminal echoes nothing, and hands over each key as it is.
struct EchoGuard(Termios);

impl EchoGuard {
    fn begin() -> io::Result<Self> {
        let before = tcgetattr(stdin())?;
        let mut silent = before.clone();
        silent.local_modes -= LocalModes::ECHO | LocalModes::ECHONL | LocalModes::ICANON | LocalModes::ISIG;
        silent.special_codes[SpecialCodeIndex::VMIN] = 1;
        silent.special_codes[SpecialCodeIndex::VTIME] = 0;
        tcsetattr(stdin(), OptionalActions::Now, &silent)?;
        Ok(Self(before))
    }
}

impl Drop for EchoGuard {
    fn drop(&mut self) {
        let _ = tcsetattr(stdin(), OptionalActions::Flush, &self.0);
        let _ = writeln!(io::stderr());
    }
}
