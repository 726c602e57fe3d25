//! Observations, cursors, documents and consumers in SQLite.

mod connection;
mod consumers;
mod deliveries;
mod integrations;
mod observation_rows;
mod observations;
mod retention;
mod search;
mod source_state;

pub use connection::SqliteInboundStore;
