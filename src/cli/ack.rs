use super::Context;
use super::output::print_status;
use crate::error::{Exit, Result};
use crate::integrations::consumers::Consumer;
use crate::session::capabilities::inbox::{Ack, Inbox};
use crate::store;

/// Mark an observation, and all before it, as done for one consumer
///
/// A consumer never moves back, so repeating an ack is harmless.
#[derive(clap::Args)]
pub struct Args {
    /// As given to `muse observations --consumer` or `muse exec --on-new`
    consumer: Consumer,
    /// The last observation that it is done with
    #[arg(required_unless_present = "forget")]
    id: Option<i64>,
    /// Remove the consumer: retention stops waiting for it, and if it is used again it starts from the oldest
    #[arg(long, conflicts_with = "id")]
    forget: bool,
}

pub fn run(Args { consumer, id, .. }: Args, context: &Context) -> Result<Exit> {
    let Some(id) = id else {
        consumer.delete_offset(&*store::open_inbound_store(&context.applied()?.0.state_dir)?)?;
        print_status(format_args!("Forgot {consumer}."));
        return Ok(Exit::DONE);
    };
    let offset = Inbox::open(|| context.applied())?.acknowledge_observations(&Ack { consumer, id })?;
    if context.out.json {
        context.out.json_line(&offset)?;
    }
    Ok(Exit::DONE)
}
