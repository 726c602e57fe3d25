//! The records that muse keeps, the traits that reach them, and their SQLite implementation.

mod backend;
pub mod consent;
pub mod inbound;
pub mod sqlite;

pub use backend::{open_existing_inbound_store, open_inbound_store};
pub use sqlite::consent::open_consent_store;
pub use sqlite::database::{create_database, open_database, open_existing_database};
pub use sqlite::snapshot;
