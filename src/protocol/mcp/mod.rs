//! The Model Context Protocol over Streamable HTTP, revisions 2025-03-26 to 2026-07-28.

mod canonical;
mod denial;
mod events;
mod inspector;
mod message;
mod methods;
mod mirrored_headers;
mod response;

pub use events::{Event, EventSplitter, MAX_MESSAGE_BYTES, is_event_stream};
pub use inspector::{Exchange, McpInspector, build_continuation_claim, build_tool_operation, is_mcp_route};
pub use methods::format_tool_operation;
pub use response::{ResponseFindings, ToolDefinition, inspect_response};
