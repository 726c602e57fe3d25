//! Connectors of kind `mcp`, against a mock server.

mod approvals;
mod fixture;
mod login;
mod requests;
mod responses;
mod trust;
mod verify;
