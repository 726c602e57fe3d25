//! What a request would do: its operations, each a read or a write. All of it is pure.
//!
//! Where a request can be read in two ways both readings are returned, and every one has to pass.

pub mod aws;
mod classify;
mod content;
mod credentials;
mod describe;
#[cfg(test)]
mod evasions;
mod field_tree;
mod format;
pub mod git;
pub mod google_batch;
pub mod google_token;
mod graphql;
pub mod headers;
pub mod inference;
mod inspector;
mod json;
mod kubernetes;
mod links;
pub mod mcp;
pub mod multipart;
mod names;
mod operation;
mod overrides;
mod plain;
mod registry;
mod request;
mod response_secrets;
mod rest;
mod scan;
mod slack;
#[cfg(test)]
mod tests;
mod ticket;
mod uploads;
mod violation;

pub use classify::{add_fields, classify_request, classify_scanned, get_body_limit, get_scan_target};
pub use content::parse_fields;
pub use credentials::{get_strip_limit, strip_credentials};
pub use describe::{describe_request, extract_raw_mail, parse_recipients};
pub use format::Format;
pub use inspector::{CredentialLocation, DenialText, Inspector, RenderedDenial};
pub use links::get_ticket_source;
pub use operation::Operation;
pub use overrides::{allows_every_method, overrides_method};
pub use plain::needs_fields;
pub use registry::get_inspector;
pub use request::{Body, Head, MAX_BODY, Request};
pub use response_secrets::create_field_masker;
pub use scan::{ScanResult, ScanTarget, is_compressed, scan_body};
pub use ticket::{Claim, Link, ResponseView, Ticket, TicketSource, UploadStep};
pub use violation::Violation;

pub use crate::catalog::Class;
