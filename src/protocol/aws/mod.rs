//! AWS's wire protocols. An operation is named `SERVICE:Action`, and classed by `catalog::aws`.

mod denial;
mod inspector;
mod operation;
mod rest;
mod rpc;
mod s3;
mod signature;
#[cfg(test)]
mod tests;

pub use inspector::AwsInspector;
pub use s3::normalize_s3_request;
pub use signature::{ClientSignature, parse_client_signature};
