//! The records of integrations and their runs.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

/// Identifies a name together with a kind, and is never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IntegrationId(pub i64);

#[derive(Debug, Clone)]
pub struct IntegrationEntry {
    pub id: IntegrationId,
    pub name: String,
    pub kind: String,
}

/// The default describes an integration that has never run.
#[derive(Debug, Default)]
pub struct IntegrationState {
    /// The digest of the settings of the last run.
    pub settings_digest: Option<String>,
    pub last_run: Option<Timestamp>,
    pub last_success: Option<Timestamp>,
    pub last_error: Option<String>,
    /// What the last run omitted although it succeeded.
    pub last_gap: Option<String>,
    /// The service asked for no requests before this time.
    pub resume_at: Option<Timestamp>,
    pub item_count: i64,
    /// Includes the observations that retention has deleted.
    pub observation_count: i64,
}

/// A run that has begun.
#[derive(Debug, Clone, Copy)]
pub struct ActiveRun {
    pub id: i64,
    pub integration: IntegrationId,
    pub start_time_ms: i64,
}

pub struct RunResult<'a> {
    pub duration: Duration,
    pub settings_digest: &'a str,
    pub error: Option<&'a str>,
    pub gap: Option<&'a str>,
}

#[derive(Debug, Serialize)]
pub struct RunRecord {
    pub time: Timestamp,
    /// `ok`, `error`, `running`, or `interrupted` once a later run has found that it never ended.
    pub outcome: String,
    pub duration_ms: Option<i64>,
    pub items: i64,
    pub observations: i64,
    pub error: Option<String>,
}
