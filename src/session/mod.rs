//! A session: a running boundary, and what it offers its agent.

pub mod capabilities;
pub mod exec;
mod lifecycle;
pub mod mcp;
mod pushes;

pub use lifecycle::{Session, start_boundary};
pub use pushes::describe_push;
