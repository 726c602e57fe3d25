//! The one error type: what happened, what to do next, and the exit code.

use std::fmt::{self, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A process exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const DONE: Self = Self(0);
    pub const FAILED: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const DENIED: Self = Self(3);
    pub const APPROVAL_NEEDED: Self = Self(4);
}

#[derive(Debug)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
    pub help: Option<String>,
    /// Diagnostics that point into a file, shown before the message.
    pub reports: Vec<miette::Report>,
}

impl Error {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, message: message.into(), help: None, reports: Vec::new() }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Exit::FAILED, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Exit::USAGE, message)
    }

    /// Ends the command with nothing more to say, as after a closed pipe.
    pub fn silent(exit: Exit) -> Self {
        Self::new(exit, "")
    }

    /// Says what to type or change next.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns a foreign error into ours: `"{what}: {cause}"`.
pub trait Cause<T> {
    fn cause<S: Display>(self, what: impl FnOnce() -> S) -> Result<T>;
}

impl<T, E: Display> Cause<T> for Result<T, E> {
    fn cause<S: Display>(self, what: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|cause| Error::failed(format!("{}: {cause}", what())))
    }
}
