//! The records that each kind of source keeps between runs.

use serde::Serialize;

/// The SHA-256 of a document.
pub type Fingerprint = [u8; 32];
/// A file's size, times and inode when it was read.
pub type DocumentStamp = [u8; 32];

#[derive(Debug, Serialize)]
pub struct Document {
    pub path: String,
    /// `ingested`, `duplicate`, `rejected`, `failed`, or `waiting` while it is being written.
    pub status: String,
    /// The SHA-256 of a document that gave text.
    pub fingerprint: Option<String>,
    pub reason: Option<String>,
}

pub struct NewDocument {
    pub path: Vec<u8>,
    /// `None` makes the next run read the file again.
    pub stamp: Option<DocumentStamp>,
    /// See [`Document::status`].
    pub status: &'static str,
    pub fingerprint: Option<Fingerprint>,
    pub reason: Option<String>,
    pub last_content: Option<LastContent>,
}

/// The last content that gave text at a path. It outlasts `waiting`, `failed` and `rejected`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LastContent {
    Known(Fingerprint),
    /// The record was migrated from a schema that didn't keep it.
    Unknown,
}

pub struct DocumentContent<'a> {
    pub path: &'a [u8],
    pub last_content: LastContent,
    pub is_ingested: bool,
}

/// A feed item that is marked as seen and has no observation yet, because the request for its `detail` failed.
#[derive(Debug)]
pub struct DeferredItem {
    pub id: String,
    pub json: String,
    pub first_attempt_ms: i64,
    pub attempt_count: u32,
}

/// The last value of a metric series.
#[derive(Debug, PartialEq)]
pub struct Sample {
    /// A JSON object with sorted keys.
    pub labels: String,
    pub value: f64,
    /// `above` or `below`, from a crossing until its recovery.
    pub breach: Option<String>,
}

#[derive(Debug)]
pub struct SeriesRecord {
    pub query: String,
    pub time_ms: i64,
    pub sample: Sample,
}
