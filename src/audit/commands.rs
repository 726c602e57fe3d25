//! Audit records of the user's commands. Each is a chain of its own.

use jiff::Timestamp;

use super::log::Log;
use crate::error::Result;
use crate::vault::{AppliedState, Project};

/// Records one event of a command, even in a full log, and returns once it is on disk.
pub fn record_command_event(
    project: &Project,
    applied: &AppliedState,
    kind: &str,
    connector: &str,
    detail: &str,
) -> Result<()> {
    Log::new(&project.state_dir, applied, "").record_command(kind, connector, detail)
}

/// Deletes the segments that were last written before `cutoff`, and returns their number.
pub fn prune_segments(project: &Project, applied: &AppliedState, cutoff: Timestamp) -> Result<usize> {
    Log::new(&project.state_dir, applied, "").prune_before(cutoff)
}
