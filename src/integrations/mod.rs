//! Sources of untrusted data, and the observations that they become.

pub mod consumers;
mod draft;
mod feed;
pub mod folder;
pub mod git;
pub mod health;
pub mod history;
pub mod json;
mod lookup;
mod mirror_directory;
pub mod prometheus;
pub mod prune;
mod request;
mod response;
mod run;
pub mod scheduler;
pub mod serve;
mod webhook;

pub use lookup::get_integration;
