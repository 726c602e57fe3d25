//! The result of a tool call.

use serde::Serialize;
use serde_json::Value;

use crate::client::Failure;
use crate::store::inbound::Observation;

/// In one result: a model's context is small, and hosts cut or refuse more.
pub const MAX_CONTENT_BYTES: usize = 64 * 1024;

pub type Outcome = Result<Output, Failure>;

/// One JSON object.
#[derive(Serialize)]
pub struct Output {
    #[serde(flatten)]
    pub fields: Value,
    /// Not in `fields`, where the numbers in their `data` would be rounded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observations: Option<Vec<Observation>>,
}

impl From<Value> for Output {
    fn from(fields: Value) -> Self {
        Self { fields, observations: None }
    }
}
