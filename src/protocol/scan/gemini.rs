//! Finds the tools and URL sources in a Gemini request.
//!
//! Token counts, batches and Code Assist each wrap the request in another object. So the whole document is walked,
//! except for the members that hold the client's own data. Each duplicate of a key counts.

use std::io::{self, BufRead};

use super::decode::decode_charset;
use super::json::JsonReader;
use super::result::{ScanResult, create_parse_error};
use crate::catalog::ProviderAction;
use crate::protocol::Format;

/// Schemas, call arguments and results, which the provider doesn't act on.
const DATA_KEYS: [&str; 6] = ["args", "labels", "part_metadata", "response", "response_json_schema", "response_schema"];
/// A file that was uploaded to the provider.
const UPLOADED_FILE_PREFIX: &str = "https://generativelanguage.googleapis.com/";
const MAX_TOOL_TYPES: usize = 64;

pub fn scan_request(
    body: impl BufRead,
    format: &Format,
    charset: Option<&str>,
    result: &mut ScanResult,
) -> io::Result<()> {
    if matches!(format, Format::Doubtful) {
        return Err(create_parse_error());
    }
    JsonReader::new(decode_charset(body, charset)?).read_documents(|reader| match reader.peek_token()? {
        b'{' => scan_value(reader, result),
        // An array is the positional encoding of a protocol buffer, whose fields have no names.
        _ => Err(create_parse_error()),
    })
}

fn scan_value(reader: &mut JsonReader<impl BufRead>, result: &mut ScanResult) -> io::Result<()> {
    match reader.peek_token()? {
        b'[' => reader.read_array(|reader| scan_value(reader, result)),
        b'{' => reader.read_object(|reader, key| scan_member(reader, &convert_to_snake_case(key), result)),
        _ => reader.skip_value(),
    }
}

fn scan_member(reader: &mut JsonReader<impl BufRead>, key: &str, result: &mut ScanResult) -> io::Result<()> {
    if DATA_KEYS.contains(&key) || reader.peek_token()? == b'n' {
        return reader.skip_value();
    }
    match key {
        "tools" => scan_tools(reader, result),
        "cached_content" => {
            result.actions.insert(ProviderAction::Prompt);
            reader.skip_value()
        }
        "file_uri" | "gcs_uri" | "uri" | "url" => {
            if !reader.read_text()?.is_some_and(|uri| uri.starts_with(UPLOADED_FILE_PREFIX)) {
                result.actions.insert(ProviderAction::Fetch);
            }
            Ok(())
        }
        _ => scan_value(reader, result),
    }
}

/// Each member of a tool is named after its type. The API takes one tool in place of an array too.
fn scan_tools(reader: &mut JsonReader<impl BufRead>, result: &mut ScanResult) -> io::Result<()> {
    if reader.peek_token()? == b'[' {
        return reader.read_array(|reader| scan_tools(reader, result));
    }
    reader.read_object(|reader, key| {
        if reader.peek_token()? != b'n' {
            result.tool_types.insert(convert_to_snake_case(key));
        }
        if result.tool_types.len() > MAX_TOOL_TYPES { Err(create_parse_error()) } else { reader.skip_value() }
    })
}

/// The API accepts each field as `fileUri` and as `file_uri`.
fn convert_to_snake_case(key: &str) -> String {
    let mut converted = String::with_capacity(key.len());
    for character in key.chars() {
        if character.is_ascii_uppercase() && !converted.is_empty() && !converted.ends_with('_') {
            converted.push('_');
        }
        converted.push(character.to_ascii_lowercase());
    }
    converted
}
