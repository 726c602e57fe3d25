//! The audit records of operations.

use crate::boundary::Boundary;
use crate::error::Result;

/// Records what is about to be done for the session. If this fails, it isn't done.
pub fn record_operation(boundary: &Boundary, event: &str, subject: &str, detail: &str) -> Result<()> {
    let [subject, detail] = scrub_fields(boundary, [subject, detail]);
    boundary.sentinel.log.record_event(event, &subject, &detail)
}

/// Records an operation that is denied. Above a rate limit it is only counted.
pub fn record_denial(boundary: &Boundary, event: &str, subject: &str, detail: &str) -> Result<()> {
    let [subject, detail] = scrub_fields(boundary, [subject, detail]);
    boundary.sentinel.log.record_denied_event(event, &subject, &detail)
}

fn scrub_fields(boundary: &Boundary, fields: [&str; 2]) -> [String; 2] {
    let snapshot = boundary.get_cached_snapshot();
    fields.map(|text| snapshot.get_scrubber().scrub_text(text.to_owned()))
}
