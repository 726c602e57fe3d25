//! One credential's line in a plan.

use serde::Serialize;

use crate::credential::provider::Reference;
use crate::error::Error;
use crate::vault::{AppliedState, Slot};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Stored,
    Rotated,
    Kept,
    /// The same secret, for a new destination.
    Rebound,
    /// The project starts to use an account of the user config.
    Shared,
    NotEnrolled,
    NotNeeded,
    /// Its table has left the file.
    Unused,
    Pruned,
    /// It stops the whole apply.
    Blocked,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Stored => "stored",
            Self::Rotated => "rotated",
            Self::Kept => "kept",
            Self::Rebound => "rebound",
            Self::Shared => "shared",
            Self::NotEnrolled => "not enrolled",
            Self::NotNeeded => "not needed",
            Self::Unused => "unused",
            Self::Pruned => "pruned",
            Self::Blocked => "blocked",
        }
    }
}

impl Serialize for Action {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Step {
    pub name: String,
    pub service: String,
    pub action: Action,
    pub source: Option<String>,
    pub destination: String,
    pub widens: bool,
    pub reason: Option<String>,
    /// What to do about `reason`.
    pub next: Option<String>,
}

impl Step {
    /// A step that changes nothing. `after` has the proposed config.
    pub(super) fn new(after: &AppliedState, slot: &Slot) -> Self {
        Self {
            name: slot.name.clone(),
            service: slot.service.clone(),
            action: Action::Kept,
            source: slot.reference.as_ref().map(Reference::get_label),
            destination: after.build_slot_destination(slot).to_string(),
            widens: false,
            reason: None,
            next: None,
        }
    }

    pub fn changes_vault(&self) -> bool {
        !matches!(self.action, Action::Kept | Action::NotEnrolled | Action::NotNeeded | Action::Unused)
    }

    pub fn format_explanation(&self) -> String {
        let next = self.next.as_ref().map(|next| format!("\n    {next}")).unwrap_or_default();
        format!("  {}: {}{next}", self.name, crate::text::visible(self.reason.as_deref().unwrap_or_default()))
    }

    pub(super) fn append_reason(&mut self, reason: String) {
        self.reason = Some(self.reason.take().into_iter().chain([reason]).collect::<Vec<_>>().join("; "));
    }

    pub(super) fn with_error(self, action: Action, error: &Error) -> Self {
        Self { action, reason: Some(error.message.clone()), next: error.help.clone(), ..self }
    }
}
