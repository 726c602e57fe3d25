//! Login to an MCP server, and the review of its tools.

mod client;
mod discovery;
mod login;
mod review;

pub use client::verify_server;
pub use login::{McpLogin, log_in_to_server};
pub use review::{ToolReview, ToolRow, review_tools};
