//! The store in the state directory. All SQL is here.

pub mod consent;
pub mod database;
pub mod inbound;
pub mod nss;
pub mod snapshot;
