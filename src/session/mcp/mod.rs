//! The session's capabilities as MCP tools. It is one more client of the session, with no rights of its own.

mod discovery;
mod output;
mod parts;
mod server;
mod tools;

pub use discovery::find_session_on_path;
pub use server::serve_stdio;
