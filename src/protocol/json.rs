//! JSON objects as they were written, with repeated names.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

pub(super) const MAX_FIELDS: usize = 10_000;

/// The members of a JSON object in their order, repeated names included.
pub fn parse_json_members(bytes: &[u8]) -> Option<Vec<(String, &RawValue)>> {
    struct Members;

    impl<'de> Visitor<'de> for Members {
        type Value = Vec<(String, &'de RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).take(MAX_FIELDS).collect()
        }
    }

    let mut json = serde_json::Deserializer::from_slice(bytes);
    let members = json.deserialize_map(Members).ok()?;
    json.end().ok().map(|()| members)
}

pub(super) fn parse_scalar(value: &RawValue) -> Option<String> {
    match value.get().as_bytes().first()? {
        b'"' => serde_json::from_str(value.get()).ok(),
        b'{' | b'[' | b'n' => None,
        // `1e2` and `100.0` are 100 to a server, and other text to a pattern.
        b'-' | b'0'..=b'9' => {
            let shortest = serde_json::from_str::<Value>(value.get()).ok()?.to_string();
            (shortest == value.get() && !shortest.ends_with(".0")).then_some(shortest)
        }
        _ => Some(value.get().to_owned()),
    }
}
