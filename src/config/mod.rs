//! `muse.toml` as types. The schema is generated from them, and their doc comments are its descriptions.

mod check;
mod connector;
mod exec;
mod file;
mod integration;
mod network;
mod pem;
mod policy;
mod problem;
mod root;
mod schema;
mod starter;
mod values;

pub use check::check_file;
pub use check::secrets::{held_by as secret_held_by, is_secret_name, known_prefix, suspects as find_suspected_secrets};
pub use connector::*;
pub use exec::*;
pub use file::*;
pub use integration::*;
pub use network::*;
pub use pem::*;
pub use policy::*;
pub use problem::Problem;
pub use root::Config;
pub use schema::build_schema;
pub use starter::{build_starter_tables, create_starter_file};
pub use values::*;
