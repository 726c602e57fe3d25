//! The interface of an operation, and its JSON encoding.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::boundary::Caller;
use crate::client::Client;
use crate::error::{Cause, Error, Result};

/// The input of one operation. Its name and both types are part of the session's protocol.
pub trait Operation: Serialize + DeserializeOwned {
    const NAME: &str;
    type Output: Serialize + DeserializeOwned;

    /// Runs in the process that holds the boundary.
    fn answer(self, caller: &Caller) -> Result<Self::Output>;

    fn ask(&self, client: &Client) -> Result<Self::Output> {
        client.ask(Self::NAME, self)
    }
}

/// Not through a `Value`, which would round the numbers in an observation's `data`.
pub fn serialize_output(output: &impl Serialize) -> Result<String> {
    serde_json::to_string(output).cause(|| "can't serialize the result")
}

pub fn parse_input<T: DeserializeOwned>(input: Value) -> Result<T> {
    serde_json::from_value(input).map_err(|cause| Error::usage(format!("can't use these arguments: {cause}")))
}
