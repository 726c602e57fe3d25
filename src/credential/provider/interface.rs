//! What every provider implements.

use age::DecryptError;

use crate::credential::Destination;
use crate::error::{Error, Result};
use crate::secret::Secret;

pub const MAX_SECRET_BYTES: u64 = 64 * 1024;

pub trait Provider {
    /// Pure: it reads and runs nothing.
    fn describe_reference(&self) -> Description;

    /// Reads the source's text. The caller parses it.
    fn resolve_secret(&self, context: &ResolveContext) -> Resolution<Secret>;

    /// The help for a source that exists and is empty.
    fn describe_empty_remedy(&self) -> String {
        "put the secret there, then run `muse apply`".into()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Description {
    /// The reference as plans and messages show it.
    pub label: String,
    /// Resolving runs a program or prompts, so only `muse apply` does it, after confirmation.
    pub has_side_effects: bool,
}

pub struct ResolveContext<'a> {
    /// The connector or integration that the secret is for, as commands name it.
    pub slot_name: &'a str,
    pub load_key: KeyLoader<'a>,
    /// Runs the reference's command. `None` wherever nobody has consented to that.
    pub run_command: Option<&'a dyn Fn() -> Result<Secret, String>>,
}

/// Loads the master key, or returns `None` if there is none yet.
pub type KeyLoader<'a> = &'a dyn Fn() -> Result<Option<Box<dyn DecryptionKey>>>;

pub trait DecryptionKey {
    fn decrypt_text(&self, ciphertext: &[u8]) -> Result<Secret, DecryptError>;
}

/// The result of resolving a reference.
pub enum Resolution<T> {
    Found {
        value: T,
        /// The destination that the source itself restricts `value` to.
        bound_destination: Option<Box<Destination>>,
    },
    /// The source is missing or inaccessible, so a stored credential stays in use.
    Unavailable(Error),
    /// The source exists, and holds only whitespace.
    Empty(Error),
    /// The source's command failed, timed out or printed nothing.
    Failed(Error),
    Invalid(Error),
}

impl<T> Resolution<T> {
    pub fn from_value(value: T) -> Self {
        Self::Found { value, bound_destination: None }
    }

    /// Replaces a found value by what `parse` returns for it, keeping its destination.
    pub fn parse_value<U>(self, parse: impl FnOnce(T) -> Resolution<U>) -> Resolution<U> {
        match self {
            Self::Found { value, bound_destination } => match parse(value) {
                Resolution::Found { value, .. } => Resolution::Found { value, bound_destination },
                failure => failure,
            },
            Self::Unavailable(error) => Resolution::Unavailable(error),
            Self::Empty(error) => Resolution::Empty(error),
            Self::Failed(error) => Resolution::Failed(error),
            Self::Invalid(error) => Resolution::Invalid(error),
        }
    }
}
