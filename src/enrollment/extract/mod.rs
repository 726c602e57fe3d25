//! `muse secret extract`.

mod dotenv;
mod extraction;
mod rewrite;

pub use extraction::Extraction;
