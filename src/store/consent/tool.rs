//! The MCP tools that a connector's server has listed.

/// A server could otherwise fill the database with new names.
pub const MAX_TOOLS_PER_CONNECTOR: usize = 10_000;

/// Identifies one MCP server.
pub struct ToolServer {
    pub connector: String,
    pub destination: String,
}
