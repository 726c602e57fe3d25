//! Revision 2026-07-28 repeats parts of the body in headers. A gateway may act on either, so they must agree.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue};
use serde_json::Value;

use super::canonical::fold_key;
use super::message::{Message, parse_string};

pub(super) const MISMATCH_REASON: &str = "an `Mcp-Method`, `Mcp-Name` or `Mcp-Param-*` header disagrees with the body";

/// `message` is `None` for a request without a body.
pub(super) fn check_mirrored_headers(headers: &HeaderMap, message: Option<&Message>) -> Result<(), &'static str> {
    let mut arguments = None;
    for (name, value) in headers.iter().filter(|(name, _)| name.as_str().starts_with("mcp")) {
        // CGI-style servers read `_` in a name as `-`.
        let name = name.as_str().replace('_', "-");
        let is_consistent = match (name.as_str(), message.zip(decode_value(value))) {
            ("mcp-method", Some((message, text))) => message.method.as_ref() == Some(&text),
            ("mcp-name", Some((message, text))) => find_target_name(message) == Some(text),
            (_, Some((message, text))) if let Some(key) = name.strip_prefix("mcp-param-") => {
                let parse_arguments = || serde_json::from_str(message.get_parameter("arguments")?.get()).ok();
                matches_argument(arguments.get_or_insert_with(|| parse_arguments().unwrap_or_default()), key, &text)
            }
            _ => !matches!(name.as_str(), "mcp-method" | "mcp-name") && !name.starts_with("mcp-param-"),
        };
        if !is_consistent {
            return Err(MISMATCH_REASON);
        }
    }
    Ok(())
}

fn decode_value(value: &HeaderValue) -> Option<String> {
    let text = str::from_utf8(value.as_bytes()).ok()?;
    match text.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.to_owned()),
    }
}

fn find_target_name(message: &Message) -> Option<String> {
    let key = match message.method.as_deref()?.split('/').next()? {
        "resources" => "uri",
        "tasks" => "taskId",
        _ => "name",
    };
    parse_string(message.get_parameter(key)?)
}

/// Only the tool's schema maps a header to its argument. An argument of the header's name is taken to be that one.
fn matches_argument(arguments: &Value, header_key: &str, text: &str) -> bool {
    let normalize_key = |key: &str| fold_key(key).replace(['-', '_'], "");
    let (mut pending, mut leaves) = (vec![("", arguments)], Vec::new());
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(members) => pending.extend(members.iter().map(|(key, value)| (key.as_str(), value))),
            _ => leaves.push((normalize_key(key) == normalize_key(header_key), value)),
        }
    }
    let has_same_name = leaves.iter().any(|(is_same_name, _)| *is_same_name);
    leaves.iter().filter(|(is_same_name, _)| *is_same_name == has_same_name).any(|(_, value)| match value {
        Value::String(string) => string == text,
        Value::Number(number) => text.parse().ok() == number.as_f64(),
        Value::Bool(flag) => text.parse() == Ok(*flag),
        _ => false,
    })
}
