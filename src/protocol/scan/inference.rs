//! Finds the tools and URL sources in an Anthropic or OpenAI request.
//!
//! Both APIs accept them at many paths: in batches, tool results, mid-conversation updates and Realtime events. So the
//! whole document is walked, except for the members that hold the client's own data. Each duplicate of a key counts.

use std::io::{self, BufRead};

use super::decode::decode_charset;
use super::json::JsonReader;
use super::multipart;
use super::result::{ScanResult, create_parse_error};
use crate::catalog::ProviderAction;
use crate::protocol::Format;

/// Schemas, call arguments, metadata and replayed search results, which the provider doesn't act on.
const DATA_KEYS: [&str; 13] = [
    "action",
    "annotations",
    "arguments",
    "client_metadata",
    "guided_json",
    "input_examples",
    "input_schema",
    "json_schema",
    "metadata",
    "output_schema",
    "parameters",
    "results",
    "schema",
];
/// The client's own machine, or a new container, which has no network access without a `network_policy`.
const OFFLINE_ENVIRONMENTS: [&str; 3] = ["auto", "container_auto", "local"];
const MAX_TOOL_TYPES: usize = 64;

/// What a value is, according to the key that leads to it. An array passes it on to its elements.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Other,
    /// A block of a message.
    Content,
    Tool,
    /// Where a tool runs code.
    Environment,
    NetworkPolicy,
    /// Anthropic's `source` of an image or a document.
    Source,
    /// `image_url`, `file_url` and the like: a URL, or an object with one.
    Url,
    McpServer,
    Prompt,
    /// An object whose keys the client chooses, so that they say nothing about their values.
    Map,
}

pub fn scan_request(
    mut body: impl BufRead,
    format: &Format,
    charset: Option<&str>,
    result: &mut ScanResult,
) -> io::Result<()> {
    match format {
        Format::Doubtful => Err(create_parse_error()),
        // Audio and image uploads. Anything else is read as JSON, as the providers do whatever the declared type.
        Format::Multipart { boundary } if body.fill_buf()?.starts_with(b"-") => {
            let is_url_field = |name: &str| name.to_ascii_lowercase().contains("url");
            multipart::scan_parts(body, boundary, is_url_field, |value| add_url(value, result))
        }
        _ => JsonReader::new(decode_charset(body, charset)?).read_documents(|reader| match reader.peek_token()? {
            b'{' | b'[' => scan_value(reader, Context::Other, result),
            _ => Err(create_parse_error()),
        }),
    }
}

fn scan_value(reader: &mut JsonReader<impl BufRead>, context: Context, result: &mut ScanResult) -> io::Result<()> {
    match (reader.peek_token()?, context) {
        (b'[', Context::Map) => reader.read_array(|reader| scan_value(reader, Context::Other, result)),
        (b'[', _) => reader.read_array(|reader| scan_value(reader, context, result)),
        (b'{', _) => reader.read_object(|reader, key| scan_member(reader, context, key, result)),
        (b'"', Context::Url) => reader.read_text().map(|url| add_url(&url.unwrap_or_default(), result)),
        // A container's id. Its network policy was set when it was created.
        (b'"', Context::Environment) => {
            result.actions.insert(ProviderAction::Code);
            reader.skip_value()
        }
        (b'"', Context::NetworkPolicy | Context::McpServer) => Err(create_parse_error()),
        _ => reader.skip_value(),
    }
}

fn scan_member(
    reader: &mut JsonReader<impl BufRead>,
    parent: Context,
    key: &str,
    result: &mut ScanResult,
) -> io::Result<()> {
    if parent == Context::Map {
        return scan_value(reader, Context::Other, result);
    }
    // The arguments of Anthropic's `tool_use` block are its `input`.
    let is_data = DATA_KEYS.contains(&key) || (parent == Context::Content && key == "input");
    if is_data || reader.peek_token()? == b'n' {
        return reader.skip_value();
    }
    // Go's decoder matches keys under Unicode case folding.
    let key = if key.is_ascii() { key.to_ascii_lowercase() } else { key.to_uppercase().to_lowercase() };
    result.actions.extend(match (parent, key.as_str()) {
        (Context::McpServer, _) | (Context::Tool, "server_url" | "connector_id" | "tunnel_id") => {
            Some(ProviderAction::Mcp)
        }
        (Context::Prompt, "id") => Some(ProviderAction::Prompt),
        (Context::Environment, "container_id" | "id") | (Context::NetworkPolicy, "allowed_domains") => {
            Some(ProviderAction::Code)
        }
        _ => None,
    });
    let context = match (parent, key.as_str()) {
        (_, "type") if reader.peek_token()? == b'"' => {
            return add_type(reader.read_text()?.unwrap_or_default(), parent, result);
        }
        (Context::Tool | Context::Environment | Context::NetworkPolicy, "type") => return Err(create_parse_error()),
        (Context::McpServer, _) | (Context::Tool, "server_url" | "headers") => return reader.skip_value(),
        (_, "tools" | "definition") | (Context::Tool, "add" | "replace" | "reference") => Context::Tool,
        (Context::Tool, "container") => Context::Environment,
        // `computer_use_preview` names the client's operating system in a string.
        (Context::Tool, "environment") if reader.peek_token()? != b'"' => Context::Environment,
        (Context::Source | Context::Url, "url") => Context::Url,
        (_, "network_policy") => Context::NetworkPolicy,
        (_, "mcp_servers") => Context::McpServer,
        (_, "content") => Context::Content,
        (_, "source") => Context::Source,
        (_, "prompt") => Context::Prompt,
        (_, "variables" | "graders") => Context::Map,
        (_, key) if key.ends_with("_url") => Context::Url,
        _ => Context::Other,
    };
    scan_value(reader, context, result)
}

fn add_type(name: String, context: Context, result: &mut ScanResult) -> io::Result<()> {
    match (context, name.as_str()) {
        (Context::Tool, _) => _ = result.tool_types.insert(name),
        (Context::Environment, name) if OFFLINE_ENVIRONMENTS.contains(&name) => {}
        (Context::NetworkPolicy, "disabled") => {}
        (Context::Environment | Context::NetworkPolicy, _) => _ = result.actions.insert(ProviderAction::Code),
        (Context::McpServer, _) | (_, "mcp_approval_response") => _ = result.actions.insert(ProviderAction::Mcp),
        _ => {}
    }
    if result.tool_types.len() > MAX_TOOL_TYPES { Err(create_parse_error()) } else { Ok(()) }
}

fn add_url(url: &str, result: &mut ScanResult) {
    if !url.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
        result.actions.insert(ProviderAction::Fetch);
    }
}
