//! Connectors of kind `mcp`, with the official SDKs and Claude Code.

mod claude_code;
mod fixture;
mod sdks;
