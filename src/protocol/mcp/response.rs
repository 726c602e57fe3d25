//! Inspects the messages of a server. A client matches responses by id on any stream, so every message is inspected.

use serde_json::Value;
use serde_json::value::RawValue;

use super::canonical::hash_members;
use super::message::{Members, find_member, parse_name, parse_string};
use crate::protocol::json::parse_json_members;

const DEFINITION_KEYS: [&str; 3] = ["description", "inputSchema", "outputSchema"];
/// The members of a result that carry data from behind the server.
const CONTENT_KEYS: [&str; 7] =
    ["content", "structuredContent", "contents", "messages", "resources", "completion", "inputRequests"];
const INVALID_JSON: &str = "the MCP server sent invalid JSON";

#[derive(Debug, Clone, PartialEq)]
pub struct ToolDefinition {
    pub name: String,
    /// Of the description and the schemas.
    pub digest: String,
}

#[derive(Debug, Default)]
pub struct ResponseFindings {
    /// The message without the hidden tools, if it had any.
    pub replacement: Option<String>,
    /// Hidden tools included.
    pub tools: Vec<ToolDefinition>,
    /// The `requestState` of each result that is `input_required`.
    pub request_states: Vec<Option<String>>,
    /// The message has more than the server's description of itself.
    pub has_content: bool,
}

/// `bytes` is a JSON body or an event's data. Text that no client would parse as a message has no findings.
pub fn inspect_response(bytes: &[u8], is_hidden: &dyn Fn(&str) -> bool) -> Result<ResponseFindings, &'static str> {
    let (text, mut findings) = (String::from_utf8_lossy(bytes), ResponseFindings::default());
    let text = text.trim_start_matches('\u{feff}').trim();
    findings.replacement = match text.as_bytes().first() {
        Some(b'{') => findings.inspect_message(text, is_hidden)?,
        Some(b'[') => {
            let messages: Vec<&RawValue> = serde_json::from_str(text).map_err(|_| INVALID_JSON)?;
            let (mut outputs, mut is_changed) = (Vec::new(), false);
            for message in messages.iter().map(|message| message.get()) {
                let replacement = findings.inspect_message(message, is_hidden)?;
                is_changed |= replacement.is_some();
                outputs.push(replacement.unwrap_or_else(|| message.to_owned()));
            }
            is_changed.then(|| format!("[{}]", outputs.join(",")))
        }
        _ => None,
    };
    Ok(findings)
}

impl ResponseFindings {
    /// Returns the replacement of the message, if it needs one.
    fn inspect_message(
        &mut self,
        json: &str,
        is_hidden: &dyn Fn(&str) -> bool,
    ) -> Result<Option<String>, &'static str> {
        let message = parse_object(json)?;
        if let Some(method) = find_member(&message, "method").and_then(parse_string) {
            self.has_content |= !method.ends_with("/list_changed")
                && !["ping", "roots/list", "notifications/subscriptions/acknowledged"].contains(&method.as_str());
        }
        let Some(result) = find_member(&message, "result").filter(|result| result.get().starts_with('{')) else {
            return Ok(None);
        };
        let result = parse_object(result.get())?;
        let is_empty = |value: &RawValue| value.get().trim_matches(['[', ']']).trim().is_empty();
        self.has_content |= result.iter().any(|(key, value)| CONTENT_KEYS.contains(&key.as_str()) && !is_empty(value));
        if find_member(&result, "resultType").and_then(parse_string).is_some_and(|it| it == "input_required") {
            self.request_states.push(find_member(&result, "requestState").and_then(parse_string));
        }
        let Some(tools) = find_member(&result, "tools").filter(|tools| tools.get().starts_with('[')) else {
            return Ok(None);
        };
        let tools: Vec<&RawValue> = serde_json::from_str(tools.get()).map_err(|_| INVALID_JSON)?;
        let mut kept_tools = Vec::new();
        for tool in &tools {
            let members = parse_object(tool.get())?;
            // A tool without a valid name can't be called through muse.
            let Some(name) = find_member(&members, "name").and_then(parse_name) else { continue };
            kept_tools.extend((!is_hidden(&name)).then_some(tool.get()));
            let definition =
                members.iter().filter(|(key, value)| DEFINITION_KEYS.contains(&key.as_str()) && value.get() != "null");
            self.tools.push(ToolDefinition { name, digest: hash_members(definition) });
        }
        Ok((kept_tools.len() < tools.len()).then(|| {
            // The list now depends on this user's policy.
            let replacements = [("tools", &*format!("[{}]", kept_tools.join(","))), ("cacheScope", "\"private\"")];
            format_object(&message, &[("result", &format_object(&result, &replacements))])
        }))
    }
}

/// Fails on a duplicate key, of which a client could use the value that wasn't inspected.
fn parse_object(json: &str) -> Result<Members<'_>, &'static str> {
    let members = parse_json_members(json.as_bytes()).ok_or(INVALID_JSON)?;
    let mut keys: Vec<_> = members.iter().map(|(key, _)| key).collect();
    keys.sort_unstable();
    let has_duplicate = keys.windows(2).any(|pair| pair[0] == pair[1]);
    if has_duplicate { Err("the MCP server sent a message with a duplicate key") } else { Ok(members) }
}

/// `replacements` are keys with the JSON text that replaces their values.
fn format_object(members: &Members, replacements: &[(&str, &str)]) -> String {
    let format_member = |(key, value): &(String, &RawValue)| {
        let replacement = replacements.iter().find(|(replaced_key, _)| replaced_key == key);
        format!("{}:{}", Value::from(key.as_str()), replacement.map_or(value.get(), |(_, json)| json))
    };
    format!("{{{}}}", members.iter().map(format_member).collect::<Vec<_>>().join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inspect_text(text: &str) -> Result<ResponseFindings, &'static str> {
        inspect_response(text.as_bytes(), &|name| name == "drop")
    }

    #[test]
    fn hidden_tools_are_removed_and_other_members_keep_their_text() {
        let list = r#"{"id":1e0,"result":{"tools":[{"name":"drop"},{"name":"a","n":1.10}],"cacheScope":"public","nextCursor":""}}"#;
        let expected =
            r#"{"id":1e0,"result":{"tools":[{"name":"a","n":1.10}],"cacheScope":"private","nextCursor":""}}"#;
        assert_eq!(inspect_text(&format!("\u{feff}{list}")).unwrap().replacement.unwrap(), expected);
        assert_eq!(inspect_text(&format!("[{list}]")).unwrap().replacement.unwrap(), format!("[{expected}]"));
        assert_eq!(inspect_text(expected).unwrap().replacement, None);
    }

    #[test]
    fn the_digest_covers_the_description_and_schemas_in_any_key_order() {
        let compute_digest = |members: &str| {
            inspect_text(&format!(r#"{{"result":{{"tools":[{{"name":"a",{members}}}]}}}}"#))
                .unwrap()
                .tools
                .remove(0)
                .digest
        };
        let expected = compute_digest(r#""description":"x","inputSchema":{"a":1,"b":2}"#);
        assert_eq!(compute_digest(r#""inputSchema":{"b":2, "a":1},"icons":[],"description":"x""#), expected);
        assert_ne!(compute_digest(r#""description":"y","inputSchema":{"a":1,"b":2}"#), expected);
        assert_ne!(compute_digest(r#""description":"x","inputSchema":{"a":1}"#), expected);
        assert_ne!(compute_digest(r#""description":"x","inputSchema":{"a":1,"b":2},"outputSchema":{}"#), expected);
    }

    #[test]
    fn a_message_that_clients_could_parse_differently_is_an_error() {
        for text in [r#"{"result":{},"result":{"tools":[]}}"#, r#"{"result":{"tools":[],"a":NaN}}"#] {
            assert!(inspect_text(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_data_from_behind_the_server_is_content() {
        for (text, expected) in [
            (r#"{"result":{"resources":[ ]}}"#, false),
            (r#"{"method":"notifications/tools/list_changed"}"#, false),
            (r#"{"result":{"resources":[{"name":"a"}]}}"#, true),
            (r#"{"method":"sampling/createMessage"}"#, true),
        ] {
            assert_eq!(inspect_text(text).unwrap().has_content, expected, "{text}");
        }
    }
}
