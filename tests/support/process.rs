//! Child processes that outlive one call, and their output.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use super::output::CommandOutput;
use super::wait::wait_until;

/// Opens a pseudo-terminal. Returns the controller side, for the test, and the terminal side, for the program.
pub fn open_terminal() -> (File, File) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let controller = File::from(openpt(flags).unwrap());
    unlockpt(&controller).unwrap();
    let terminal = File::from(ioctl_tiocgptpeer(&controller, flags).unwrap());
    (controller, terminal)
}

/// A server process that is killed on drop.
pub struct BackgroundProcess(pub Child);

impl BackgroundProcess {
    /// Spawns `command` and returns the first line of its stdout.
    pub fn start(command: &mut Command) -> (Self, String) {
        let mut process = Self(command.stdout(Stdio::piped()).spawn().unwrap());
        let line = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        (process, line)
    }
}

impl Drop for BackgroundProcess {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A process with piped streams. It is killed on drop unless the test has waited for it.
pub struct RunningProcess(Option<Child>);

impl RunningProcess {
    pub fn start(mut command: Command) -> Self {
        Self::from_child(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    pub fn from_child(child: Child) -> Self {
        Self(Some(child))
    }

    pub fn get_child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn wait_for_output(mut self) -> CommandOutput {
        self.take_output()
    }

    /// Like [`Self::wait_for_output`], where the process cannot be moved.
    pub fn take_output(&mut self) -> CommandOutput {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for RunningProcess {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// The output of a running process, collected by a background thread.
pub struct Transcript {
    bytes: Arc<Mutex<Vec<u8>>>,
    offset: usize,
}

impl Transcript {
    pub fn from_reader(mut output: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = bytes.clone();
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                shared.lock().unwrap().extend(&chunk[..length]);
            }
        });
        Self { bytes, offset: 0 }
    }

    pub fn get_text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }

    /// Waits for `expected`, and returns the output from the end of the previous match to the end of this one.
    #[track_caller]
    pub fn wait_for_text(&mut self, expected: &str) -> String {
        let start = self.offset;
        self.offset += wait_until(expected, || self.get_text()[start..].find(expected)) + expected.len();
        self.get_text()[start..self.offset].to_owned()
    }
}

impl Drop for Transcript {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- transcript\n{}", self.get_text());
        }
    }
}
