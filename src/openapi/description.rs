//! An OpenAPI 2 or 3 document, and its references.

use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::node::Node;
use crate::error::{Error, Result};
use crate::fs::read_bounded_text;
use crate::text::{clip, visible};

const MAX_FILE_SIZE: u64 = 64 << 20;
const MAX_REFERENCE_CHAIN: usize = 16;
/// The deepest nesting that the JSON parser accepts.
const MAX_DEPTH: usize = 128;

pub struct Description {
    pub root: Value,
}

impl Description {
    pub fn read_file(path: &Path) -> Result<Self> {
        let create_error = |cause: String| Error::usage(format!("can't import {}: {cause}", path.display()));
        let text = std::fs::File::open(path).and_then(|file| read_bounded_text(file, MAX_FILE_SIZE));
        let Node(root) = parse_document(&text.map_err(|cause| create_error(cause.to_string()))?).map_err(|cause| {
            create_error(visible(&clip(&cause, 300)).into_owned()).help("correct that line, or download the file again")
        })?;
        // YAML reads an unquoted `2.0` as a number.
        let version = root.get("openapi").or(root.get("swagger")).map(Value::to_string).unwrap_or_default();
        if !version.trim_start_matches('"').starts_with(['2', '3']) {
            return Err(create_error("it has no `openapi: 3.x` or `swagger: 2.0` key".into())
                .help("give the API's OpenAPI description, in JSON or YAML"));
        }
        Ok(Self { root })
    }

    /// Follows `$ref`s inside the document. `None` for an external, dangling or circular one.
    pub fn resolve_reference<'a>(&'a self, mut value: &'a Value) -> Option<&'a Value> {
        for _ in 0..MAX_REFERENCE_CHAIN {
            let Some(reference) = value["$ref"].as_str() else { return Some(value) };
            value = self.root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)?;
        }
        None
    }
}

/// The members of `value`, or none if it isn't an object.
pub fn list_members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn list_elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The error names the line and the cause.
fn parse_document(text: &str) -> Result<Node, String> {
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(text).map_err(|cause| format!("invalid JSON: {cause}"));
    }
    // The defaults suit config files. These grow with the input, so that aliases still can't multiply it.
    let max_count = text.len().max(1 << 16);
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_events: max_count,
            max_nodes: max_count,
            max_aliases: max_count,
            max_anchors: max_count,
            max_total_scalar_bytes: 4 * max_count,
            max_depth: MAX_DEPTH,
            enforce_alias_anchor_ratio: false,
        },
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|cause| format!("invalid YAML: {cause}"))
}
