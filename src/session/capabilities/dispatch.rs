//! Routes a request to its operation by name.

use serde_json::Value;

use super::offer::Offered;
use super::operation::{Operation, parse_input, serialize_output};
use super::status::Status;
use super::{inbox, sources};
use crate::boundary::{Caller, oauth};
use crate::client::Client;
use crate::error::{Error, Result};

/// Returns JSON text.
pub fn dispatch_operation(caller: &Caller, operation: &str, input: Value) -> Result<String> {
    match operation {
        inbox::List::NAME => run_operation::<inbox::List>(caller, input),
        inbox::Show::NAME => run_operation::<inbox::Show>(caller, input),
        inbox::Ack::NAME => run_operation::<inbox::Ack>(caller, input),
        sources::ReadFile::NAME => run_operation::<sources::ReadFile>(caller, input),
        sources::Cochanges::NAME => run_operation::<sources::Cochanges>(caller, input),
        sources::ReadMetrics::NAME => run_operation::<sources::ReadMetrics>(caller, input),
        sources::LastValues::NAME => run_operation::<sources::LastValues>(caller, input),
        Offered::NAME => run_operation::<Offered>(caller, input),
        Client::REFRESHES => serialize_output(&oauth::is_refreshable(
            &*caller.get_boundary().load_snapshot()?,
            &parse_input::<String>(input)?,
        )),
        Status::NAME => serialize_output(&Status::for_session(caller.get_boundary())?),
        _ => Err(Error::usage(format!("a session has no operation `{operation}`"))),
    }
}

fn run_operation<O: Operation>(caller: &Caller, input: Value) -> Result<String> {
    serialize_output(&parse_input::<O>(input)?.answer(caller)?)
}
