//! Recovery from a lost database.

use crate::error::{Error, Result};
use crate::vault::{AppliedState, Project};
use crate::{audit, store};

/// Creates an empty database. Fails if `project` still has one.
pub fn reset_database(project: &Project, applied: &AppliedState) -> Result<()> {
    if store::open_existing_database(&project.state_dir)?.is_some() {
        return Err(Error::usage("the state database is there; nothing was changed")
            .help("to give up what it holds, first move state.db* out of the folder that `muse state path` prints"));
    }
    audit::record_command_event(project, applied, "reset", "", "an empty database takes the place of a lost one")?;
    store::create_database(&project.state_dir)?;
    Ok(())
}
