//! Grants, approvals and rate limits in SQLite.

mod approvals;
mod clock;
mod grants;
mod rate_limits;
mod revocation;
mod store;
mod tools;
mod transaction;

pub use store::open_consent_store;
