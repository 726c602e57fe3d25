//! The server behind `muse serve`: signed deliveries in, health and metrics out.

mod connections;
mod denial;
mod limiter;
mod metrics;
mod payload;
mod routes;
mod scheme;
mod signature;
mod spool;
mod writer;

pub(super) use connections::accept_connections;
pub(super) use routes::Routes;
