//! Named queries: a crossing, a recovery or a large change of a series becomes one observation.

mod api;
mod event;
mod poll;
mod query;

pub use api::{Answer, Series};
pub(super) use poll::poll_queries;
pub use query::{LastValue, list_last_values, run_query};
