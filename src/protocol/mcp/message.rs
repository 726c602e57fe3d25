//! One JSON-RPC message from a client, accepted only if every server would parse it in the same way.

use std::collections::HashSet;

use serde_json::value::RawValue;

use super::canonical::fold_key;
use crate::protocol::format::Format;
use crate::protocol::json::parse_json_members;
use crate::protocol::request::{Body, MAX_BODY, Request};

const MESSAGE_KEYS: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];
const PARAMETER_KEYS: [&str; 6] = ["name", "arguments", "uri", "_meta", "inputResponses", "requestState"];
const MAX_NAME_BYTES: usize = 256;

pub(super) type Members<'a> = Vec<(String, &'a RawValue)>;

pub(super) struct Message<'a> {
    /// `None` for a response to a request of the server's.
    pub method: Option<String>,
    /// Set if `method` is `tools/call`.
    pub tool_name: Option<String>,
    pub raw_params: Option<&'a RawValue>,
    pub params: Members<'a>,
}

impl<'a> Message<'a> {
    /// The error is the reason of the denial.
    pub fn parse(request: &Request, body: Body<'a>) -> Result<Self, &'static str> {
        if !body.complete || body.bytes.len() > MAX_BODY {
            return Err("the MCP message is over 4 MiB");
        }
        if Format::of(request.headers) != Format::Json {
            return Err("an MCP message must be uncompressed UTF-8, with `Content-Type: application/json`");
        }
        if body.bytes.trim_ascii_start().starts_with(b"[") {
            return Err("JSON-RPC batches are not accepted; send one message in each request");
        }
        let members = parse_json_members(body.bytes).ok_or("the body is not a JSON object")?;
        check_keys(&members, &MESSAGE_KEYS)?;
        let raw_params = find_member(&members, "params").filter(|params| params.get() != "null");
        let params = raw_params.map_or(Some(Vec::new()), |params| parse_json_members(params.get().as_bytes()));
        let params = params.ok_or("`params` is not a JSON object")?;
        check_keys(&params, &PARAMETER_KEYS)?;
        let is_response = ["result", "error"].iter().any(|key| find_member(&members, key).is_some());
        let method = match (find_member(&members, "method"), is_response) {
            (Some(method), false) => Some(parse_name(method).ok_or("`method` is not a valid name")?),
            (None, true) => None,
            _ => return Err("a JSON-RPC message must have either `method`, or `result` or `error`"),
        };
        let parse_tool_name = || find_member(&params, "name").and_then(parse_name);
        let tool_name = match method.as_deref() {
            Some("tools/call") => Some(parse_tool_name().ok_or("`params.name` is not a valid tool name")?),
            Some(other) if fold_key(other) == "tools/call" => return Err("write the method as `tools/call`"),
            _ => None,
        };
        Ok(Self { method, tool_name, raw_params, params })
    }

    pub fn get_parameter(&self, key: &str) -> Option<&'a RawValue> {
        find_member(&self.params, key).filter(|value| value.get() != "null")
    }
}

pub(super) fn find_member<'a>(members: &[(String, &'a RawValue)], key: &str) -> Option<&'a RawValue> {
    members.iter().find(|(name, _)| name == key).map(|(_, value)| *value)
}

pub(super) fn parse_string(value: &RawValue) -> Option<String> {
    serde_json::from_str(value.get()).ok()
}

/// `None` for a name that a server might trim or truncate into another one.
pub(super) fn parse_name(value: &RawValue) -> Option<String> {
    let is_valid = |name: &String| {
        (1..=MAX_NAME_BYTES).contains(&name.len())
            && name.trim() == name
            && !name.contains(|c: char| c.is_control() || c == '\u{feff}')
    };
    parse_string(value).filter(is_valid)
}

/// Parsers differ on which of two equal keys wins, and Go's ignores the case of keys.
fn check_keys(members: &Members, known_keys: &[&str]) -> Result<(), &'static str> {
    let mut seen_keys = HashSet::new();
    for (key, _) in members {
        let folded_key = fold_key(key);
        if known_keys.iter().any(|known| known != key && known.eq_ignore_ascii_case(&folded_key)) {
            return Err("a key of the MCP message differs from the standard one in case");
        }
        if !seen_keys.insert(folded_key) {
            return Err("the MCP message has a duplicate key");
        }
    }
    Ok(())
}
