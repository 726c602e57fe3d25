use crate::apply::reset_database;
use crate::cli::Context;
use crate::cli::output::note;
use crate::error::Result;

pub fn run(context: &Context) -> Result<()> {
    let (project, applied) = context.applied()?;
    reset_database(&project, &applied)?;
    note("Made an empty database. Run `muse poll --baseline` now, or all that the sources hold is news again.");
    Ok(())
}
