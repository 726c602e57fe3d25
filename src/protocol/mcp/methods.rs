//! The operation name and the class of each MCP method.

/// The pseudo-methods of the requests that have no `method`.
pub(super) const RESPONSE: &str = "response";
pub(super) const OPEN_STREAM: &str = "stream/open";
pub(super) const END_SESSION: &str = "session/end";

/// Reads whose results describe the server. Any content in their responses is found message by message.
const SETUP_METHODS: [&str; 20] = [
    RESPONSE,
    OPEN_STREAM,
    END_SESSION,
    "initialize",
    "server/discover",
    "ping",
    "logging/setLevel",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/subscribe",
    "resources/unsubscribe",
    "subscriptions/listen",
    "notifications/initialized",
    "notifications/cancelled",
    "notifications/progress",
    "notifications/roots/list_changed",
    "notifications/tasks/status",
    "notifications/elicitation/complete",
];
const CONTENT_READ_METHODS: [&str; 6] =
    ["resources/read", "prompts/get", "completion/complete", "tasks/get", "tasks/list", "tasks/result"];

pub(super) fn is_setup_method(method: &str) -> bool {
    SETUP_METHODS.contains(&method)
}

pub(super) fn is_read_method(method: &str) -> bool {
    is_setup_method(method) || CONTENT_READ_METHODS.contains(&method)
}

/// Characters that have a meaning in a pattern are percent-encoded, so that `tool:*` matches every tool.
pub fn format_tool_operation(tool_name: &str) -> String {
    let mut operation = String::from("tool:");
    for character in tool_name.chars() {
        if matches!(character, '/' | '*' | '%') || character.is_whitespace() {
            operation.extend(character.to_string().bytes().map(percent_encoding::percent_encode_byte));
        } else {
            operation.push(character);
        }
    }
    operation
}
