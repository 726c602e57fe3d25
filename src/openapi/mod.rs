//! Drafts a kind file from an OpenAPI description. It fetches nothing.

mod access;
mod description;
mod draft;
mod node;
mod operations;
mod review;

pub use draft::draft_kind_file;
