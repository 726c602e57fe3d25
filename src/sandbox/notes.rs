//! Tells the user when the command meets a limit of its isolation level.

#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Mutex};

use rustix::termios::{LocalModes, tcgetattr};

use super::channel::{Channel, Message};
use crate::error::{Cause, Result};
use crate::text::clip;

/// Bounds the output that a command can cause.
const MAX_NOTE_COUNT: usize = 16;
/// Keeps a note below the minimum capacity of a pipe.
const MAX_NOTE_CHARS: usize = 1000;

/// The supervisor's end. It sends one note for each key.
#[derive(Clone)]
pub struct NoteSender(Arc<(Channel, Mutex<BTreeSet<String>>)>);

impl NoteSender {
    pub fn new(muse: &Channel) -> Result<Self> {
        let channel = muse.try_clone().cause(|| "can't duplicate the supervisor's socket")?;
        Ok(Self(Arc::new((channel, Mutex::default()))))
    }

    pub fn send_note(&self, key: &str, text: &str) {
        self.send_once(Message::Note, key, text);
    }

    /// For a denial that most programs recover from. It is printed only if the command fails.
    pub fn send_failure_note(&self, key: &str, text: &str) {
        self.send_once(Message::FailureNote, key, text);
    }

    fn send_once(&self, message: Message, key: &str, text: &str) {
        let (channel, sent_keys) = &*self.0;
        if sent_keys.lock().is_ok_and(|mut keys| keys.len() < MAX_NOTE_COUNT && keys.insert(key.into())) {
            // This fails only if muse has exited or no descriptor is free.
            let _ = io::pipe().and_then(|(reader, mut writer)| {
                writer.write_all(clip(text, MAX_NOTE_CHARS).as_bytes())?;
                drop(writer);
                channel.send(message, Some(reader.as_fd()))
            });
        }
    }
}

/// muse's end.
pub struct NotePrinter<'a> {
    print_note: &'a dyn Fn(&str),
    deferred: Vec<(Message, String)>,
}

impl<'a> NotePrinter<'a> {
    pub fn new(print_note: &'a dyn Fn(&str)) -> Self {
        Self { print_note, deferred: Vec::new() }
    }

    /// Prints a note immediately, unless that would corrupt the display of a full-screen program.
    pub fn receive_note(&mut self, message: Message, pipe: OwnedFd) {
        let Ok(text) = io::read_to_string(File::from(pipe)) else { return };
        let is_raw_mode = tcgetattr(io::stderr()).is_ok_and(|it| !it.local_modes.contains(LocalModes::ICANON));
        if message == Message::Note && !is_raw_mode {
            (self.print_note)(&text);
        } else {
            self.deferred.push((message, text));
        }
    }

    pub fn print_deferred(self, has_failed: bool) {
        let notes = self.deferred.iter().filter(|(message, _)| has_failed || *message == Message::Note);
        notes.for_each(|(_, text)| (self.print_note)(text));
    }
}
