//! Selects the implementation of the store traits.

use std::path::Path;

use super::inbound::InboundStore;
use super::sqlite::database;
use super::sqlite::inbound::SqliteInboundStore;
use crate::error::Result;

/// Opens one connection to the store of the project whose state is in `state_dir`.
pub fn open_inbound_store(state_dir: &Path) -> Result<Box<dyn InboundStore>> {
    Ok(Box::new(SqliteInboundStore::new(database::open_database(state_dir)?, state_dir)))
}

/// Like [`open_inbound_store`], but returns `None` if there is no database.
pub fn open_existing_inbound_store(state_dir: &Path) -> Result<Option<Box<dyn InboundStore>>> {
    Ok(database::open_existing_database(state_dir)?
        .map(|connection| Box::new(SqliteInboundStore::new(connection, state_dir)) as _))
}
