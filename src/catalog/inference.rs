//! The operations of a model provider that act outside its own service.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::pattern::Pattern;

/// A tool `type` that is listed without a version covers each version: `bash` covers `bash_20250124`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Inference {
    pub dialect: Dialect,
    /// Requests whose bodies are scanned. So are the client's messages on the kind's `sockets`.
    pub requests: Vec<Pattern>,
    /// Tools that leave a request a read. One that no list names is the write `inference:tool:TYPE`.
    pub read_tools: Vec<String>,
    /// Tools that are the write `inference:fetch`.
    pub fetch_tools: Vec<String>,
    /// Tools that are the write `inference:mcp`.
    pub mcp_tools: Vec<String>,
}

/// The shape of a request's body.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// Anthropic's and OpenAI's, in which a tool has a `type`.
    #[default]
    Typed,
    Gemini,
}

/// Followed by the `type` of a tool that the catalog doesn't list.
pub const UNKNOWN_TOOL_PREFIX: &str = "inference:tool:";

/// What a provider does outside its own service on behalf of an inference request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ProviderAction {
    Fetch,
    Mcp,
    Code,
    Prompt,
}

impl ProviderAction {
    pub const ALL: [Self; 4] = [Self::Fetch, Self::Mcp, Self::Code, Self::Prompt];

    pub fn get_operation_name(self) -> &'static str {
        match self {
            Self::Fetch => "inference:fetch",
            Self::Mcp => "inference:mcp",
            Self::Code => "inference:code",
            Self::Prompt => "inference:prompt",
        }
    }
}

/// `None` for a tool that leaves the request a read.
pub fn get_tool_operation_name(inference: &Inference, tool_type: &str) -> Option<String> {
    let unversioned = tool_type.trim_end_matches(|character: char| character.is_ascii_digit() || character == '_');
    let is_in = |types: &[String]| types.iter().any(|listed| listed == tool_type || listed == unversioned);
    if is_in(&inference.read_tools) {
        None
    } else if is_in(&inference.fetch_tools) {
        Some(ProviderAction::Fetch.get_operation_name().to_owned())
    } else if is_in(&inference.mcp_tools) {
        Some(ProviderAction::Mcp.get_operation_name().to_owned())
    } else {
        // The name is suggested as a rule, so it must contain no wildcard or space.
        let is_special = |character: char| !character.is_ascii_alphanumeric() && !"_-.".contains(character);
        Some(format!("{UNKNOWN_TOOL_PREFIX}{}", tool_type.replace(is_special, "_")))
    }
}
