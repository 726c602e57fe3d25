//! Why a run didn't read a whole list, and what later runs do about it.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::config::Feed;
use crate::error::Error;
use crate::integrations::draft::{Draft, Scrubbed};
use crate::integrations::run::Run;
use crate::secret::sha256_hex;
use crate::store::inbound::get_time_ms;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    /// The run reached `max_pages` or another of its limits.
    PageLimit,
    /// The service lists only the start of what matches.
    ServiceLimit,
    /// The service's search stopped early, so items may be missing anywhere in the list.
    SearchTimeout,
    /// There is a next page, and muse can't tell how to request it.
    UnresolvedNext,
}

impl GapKind {
    /// What is missing is older than the last item read, and so is nothing new if that item is known.
    pub fn is_at_end(self) -> bool {
        matches!(self, Self::PageLimit | Self::ServiceLimit)
    }
}

pub struct Gap {
    kind: GapKind,
    /// For `UnresolvedNext`: what the response says, and which key to set.
    explanation: String,
}

/// Kept from one run to the next.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    /// The last gap that no run has filled, and the digest of the settings under which it was last tried.
    open_gap: Option<(GapKind, String)>,
}

impl Cursor {
    pub fn with_open_gap(feed: &Feed, kind: GapKind) -> Self {
        Self { open_gap: Some((kind, digest_settings(feed))) }
    }

    /// Whether a run must read on past a page of known items, because unread ones may follow and be within reach.
    pub fn needs_backfill(&self, feed: &Feed) -> bool {
        self.open_gap.as_ref().is_some_and(|(kind, settings)| !kind.is_at_end() || *settings != digest_settings(feed))
    }
}

fn digest_settings(feed: &Feed) -> String {
    sha256_hex(&serde_json::to_vec(feed).unwrap_or_default())
}

impl Gap {
    pub fn new(kind: GapKind) -> Self {
        Self { kind, explanation: String::new() }
    }

    pub fn unresolved(explanation: String) -> Self {
        Self { kind: GapKind::UnresolvedNext, explanation }
    }

    pub fn kind(&self) -> GapKind {
        self.kind
    }

    /// Whether it becomes an observation. One that merely persists does so only once.
    pub fn needs_observation(&self, feed: &Feed, has_new_items: bool, previous: Option<&Cursor>) -> bool {
        let was_open = previous.and_then(|cursor| cursor.open_gap.as_ref()).is_some_and(|(kind, _)| *kind == self.kind);
        match self.kind {
            GapKind::UnresolvedNext => !was_open,
            _ => feed.newest_first && (!was_open || has_new_items),
        }
    }

    pub fn to_observation(&self, run: &Run, feed: &Feed) -> Scrubbed {
        let (name, summary, text) = self.describe();
        let draft = Draft {
            title: format!("{} {summary}", run.name),
            text: text.into(),
            reference: feed.path.clone(),
            salience: 0.9,
            fingerprint: sha256_hex(format!("{} {}", feed.path, get_time_ms()).as_bytes()),
            data: json!({ "gap": name, "connector": feed.connector }).to_string(),
        };
        draft.scrub(run.scrubber)
    }

    /// Returns the run's error, or else sets health to `gap`.
    pub fn report(self, run: &Run, feed: &Feed) -> Option<Error> {
        Some(match self.kind {
            GapKind::UnresolvedNext => Error::failed(self.explanation).help(
                "the items read so far are kept, and the next poll under the right settings reads the rest\n\
                 to read only the first page, set `newest_first = true` and `max_pages = 1`",
            ),
            _ if feed.newest_first => {
                let (_, summary, text) = self.describe();
                run.report_gap(format!("the list {summary}. {text}"));
                return None;
            }
            GapKind::PageLimit => Error::failed("the list is longer than one run reads, so its end is never reached")
                .help("narrow it, raise `max_pages`, or sort it newest first and set `newest_first = true`"),
            GapKind::ServiceLimit | GapKind::SearchTimeout => {
                Error::failed("the service says that it listed only part of what matches")
                    .help("narrow the list, or sort it newest first and set `newest_first = true`")
            }
        })
    }

    /// `data.gap`, the title after the integration's name, and the text.
    fn describe(&self) -> (&'static str, &'static str, &str) {
        match self.kind {
            GapKind::PageLimit => (
                "pages",
                "has more new items than one run reads",
                "The oldest of them are left out. Raise `max_pages`, and the next poll reads them.",
            ),
            GapKind::ServiceLimit => (
                "service",
                "has more new items than the service lists",
                "The oldest of them are left out. To take more in future, poll more often or narrow the list.",
            ),
            GapKind::SearchTimeout => (
                "service",
                "was only partly searched by the service",
                "Items may be missing anywhere in it. The next poll reads every page again.",
            ),
            GapKind::UnresolvedNext => ("next", "has more pages than muse can follow", &self.explanation),
        }
    }
}
