//! The records of observations.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::config::Trust;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observation {
    pub id: i64,
    /// When muse ingested it.
    pub time: Timestamp,
    pub integration: Provenance,
    pub trust: Trust,
    pub title: String,
    pub text: String,
    /// Where the item is at its source.
    pub reference: String,
    /// From 0 to 1.
    pub salience: f64,
    pub fingerprint: String,
    /// Text, so that numbers keep their digits and nesting has no limit.
    pub data: Box<RawValue>,
    /// The item had more in `title`, `text`, `reference` or `data` than is here.
    #[serde(default)]
    pub truncated: bool,
}

impl Observation {
    pub fn count_bytes(&self) -> usize {
        self.title.len() + self.text.len() + self.reference.len() + self.data.get().len()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Provenance {
    pub id: i64,
    pub name: String,
    pub kind: String,
}

/// An observation to store. The store assigns its id and time.
#[derive(Default)]
pub struct NewObservation {
    pub title: String,
    pub text: String,
    pub reference: String,
    pub salience: f64,
    pub fingerprint: String,
    /// The text of a JSON object.
    pub data: String,
    /// The four text fields above are only an excerpt.
    pub is_truncated: bool,
    /// The name and the full value of each truncated field, unless the source keeps them itself.
    pub full_fields: Vec<(&'static str, String)>,
}

/// Which observations to list. The default is all of them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// Only those with a greater id.
    pub after: i64,
    pub integration: Option<String>,
    /// Words that must all occur. `"a phrase"` and `prefix*` work; nothing else is syntax.
    pub search: Option<String>,
    pub limit: Option<u32>,
    /// Makes `limit` keep the newest, not the oldest.
    pub newest: bool,
}
