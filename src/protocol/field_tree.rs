//! Converts JSON into the nested values that conditions see, within a node budget.

use std::fmt;

use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::json::{MAX_FIELDS, parse_json_members, parse_scalar};
use crate::pattern::{FieldValue, MAX_FIELD_DEPTH, Member};

/// One for each request. A container that exceeds the budget is [`FieldValue::Unknown`], and its siblings stay known.
pub(super) struct TreeBuilder {
    remaining_nodes: usize,
    max_text_bytes: usize,
}

impl TreeBuilder {
    pub fn new(max_text_bytes: usize) -> Self {
        Self { remaining_nodes: MAX_FIELDS, max_text_bytes }
    }

    /// The top-level fields of a JSON body, or `None` if it is invalid or has too many.
    pub fn build_document(&mut self, json: &[u8]) -> Option<Vec<Member>> {
        match json.trim_ascii_start().first() {
            Some(b'{') => Some(self.build_members(parse_json_members(json)?, 1)),
            Some(b'[') => {
                let mut members = Vec::new();
                collect_batch_members(json, 1, &mut members).map(|()| members)
            }
            _ => serde_json::from_slice::<&RawValue>(json).ok().map(|_| Vec::new()),
        }
    }

    /// `depth` is the number of path segments that lead to `json`.
    pub fn build_value(&mut self, json: &RawValue, depth: usize) -> FieldValue {
        let bytes = json.get().as_bytes();
        let container = match bytes.first() {
            // `null` has no members, and no text that a condition could compare.
            Some(b'n') => Some(FieldValue::Object([].into())),
            Some(b'{') => parse_json_members(bytes)
                .filter(|members| self.reserve_nodes(members.len(), depth))
                .map(|members| FieldValue::Object(self.build_members(members, depth + 1).into())),
            Some(b'[') => {
                parse_elements(bytes).filter(|elements| self.reserve_nodes(elements.len(), depth)).map(|elements| {
                    FieldValue::Array(elements.iter().map(|json| self.build_value(json, depth + 1)).collect())
                })
            }
            _ => return parse_scalar(json).filter(|text| text.len() <= self.max_text_bytes).into(),
        };
        container.unwrap_or(FieldValue::Unknown)
    }

    fn build_members(&mut self, members: Vec<(String, &RawValue)>, depth: usize) -> Vec<Member> {
        members.into_iter().map(|(name, json)| Member::new(&name, self.build_value(json, depth))).collect()
    }

    /// Whether a container at `depth` with `node_count` children fits the budget.
    pub fn reserve_nodes(&mut self, node_count: usize, depth: usize) -> bool {
        let fits = depth < MAX_FIELD_DEPTH && node_count <= self.remaining_nodes;
        if fits {
            self.remaining_nodes -= node_count;
        }
        fits
    }
}

/// A server may run each element of a top-level array as a request (JSON-RPC does), so their fields are ambiguous.
fn collect_batch_members(json: &[u8], depth: usize, members: &mut Vec<Member>) -> Option<()> {
    for element in parse_elements(json).filter(|_| depth < MAX_FIELD_DEPTH)? {
        let bytes = element.get().as_bytes();
        match bytes.first() {
            Some(b'[') => collect_batch_members(bytes, depth + 1, members)?,
            Some(b'{') => {
                members
                    .extend(parse_json_members(bytes)?.iter().map(|(name, _)| Member::new(name, FieldValue::Unknown)));
            }
            _ => {}
        }
        if members.len() > MAX_FIELDS {
            return None;
        }
    }
    Some(())
}

/// The elements of a JSON array, or `None` if there are more than [`MAX_FIELDS`].
fn parse_elements(json: &[u8]) -> Option<Vec<&RawValue>> {
    struct Elements;

    impl<'de> Visitor<'de> for Elements {
        type Value = Vec<&'de RawValue>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("an array")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| sequence.next_element().transpose()).take(MAX_FIELDS).collect()
        }
    }

    let mut deserializer = serde_json::Deserializer::from_slice(json);
    deserializer.deserialize_seq(Elements).ok().filter(|_| deserializer.end().is_ok())
}
