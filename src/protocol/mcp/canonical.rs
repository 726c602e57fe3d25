//! One text for JSON values that differ only in whitespace, key order and string escapes.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::protocol::json::parse_json_members;
use crate::secret::sha256_hex;

/// Each level parses its text again. A deeper value is kept as written.
const MAX_DEPTH: usize = 16;

pub(super) fn fold_key(key: &str) -> String {
    if key.is_ascii() { key.to_ascii_lowercase() } else { key.to_uppercase().to_lowercase() }
}

pub(super) fn format_canonical(value: &RawValue) -> String {
    let mut output = String::new();
    write_value(value, 0, &mut output);
    output
}

/// The digest of the object that consists of `members`.
pub(super) fn hash_members<'a>(members: impl Iterator<Item = &'a (String, &'a RawValue)>) -> String {
    let mut output = String::new();
    write_object(members.cloned().collect(), 0, &mut output);
    sha256_hex(output.as_bytes())
}

/// Numbers keep their text, since parsing would round two different ones to the same value.
fn write_value(value: &RawValue, depth: usize, output: &mut String) {
    let text = value.get();
    match text.as_bytes()[0] {
        b'{' if depth < MAX_DEPTH
            && let Some(members) = parse_json_members(text.as_bytes()) =>
        {
            write_object(members, depth, output);
        }
        b'[' if depth < MAX_DEPTH
            && let Ok(elements) = serde_json::from_str::<Vec<&RawValue>>(text) =>
        {
            output.push('[');
            for (index, element) in elements.into_iter().enumerate() {
                output.extend((index > 0).then_some(','));
                write_value(element, depth + 1, output);
            }
            output.push(']');
        }
        b'"' if text.contains('\\')
            && let Ok(string) = serde_json::from_str::<Value>(text) =>
        {
            output.push_str(&string.to_string());
        }
        _ => output.push_str(text),
    }
}

fn write_object(mut members: Vec<(String, &RawValue)>, depth: usize, output: &mut String) {
    // The sort is stable, because the order of duplicate keys decides which one a server uses.
    members.sort_by_cached_key(|(key, _)| fold_key(key));
    output.push('{');
    for (index, (key, value)) in members.into_iter().enumerate() {
        output.extend((index > 0).then_some(','));
        output.push_str(&Value::String(key).to_string());
        output.push(':');
        write_value(value, depth + 1, output);
    }
    output.push('}');
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_text(json: &str) -> String {
        format_canonical(serde_json::from_str(json).unwrap())
    }

    #[test]
    fn whitespace_key_order_and_escapes_are_normalized() {
        assert_eq!(
            format_text(r#"{ "b": [1, {"d":0,"c":"\u0041"}], "a": null }"#),
            r#"{"a":null,"b":[1,{"c":"A","d":0}]}"#
        );
    }

    #[test]
    fn duplicate_keys_and_large_numbers_stay_distinct() {
        for (first, second) in [
            (r#"{"a":1,"a":2}"#, r#"{"a":2,"a":1}"#),
            (r#"{"a":1,"A":2}"#, r#"{"A":2,"a":1}"#),
            ("123456789012345678901234567890", "123456789012345678901234567891"),
        ] {
            assert_ne!(format_text(first), format_text(second));
        }
    }
}
