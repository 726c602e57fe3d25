//! JSON kept as text. `serde_json::Value` rounds big numbers, rejects deep nesting and takes many times the memory.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;

use serde::Deserializer;
use serde::de::Visitor;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::secret::Scrubber;

/// The text of one valid JSON value, without surrounding whitespace.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Json<'a>(&'a str);

impl<'a> From<&'a RawValue> for Json<'a> {
    fn from(raw: &'a RawValue) -> Self {
        Self(raw.get())
    }
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str::<&RawValue>(text).ok().map(Self::from)
    }

    pub fn as_str(self) -> &'a str {
        self.0
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_number(self) -> bool {
        self.0.starts_with(|first: char| first == '-' || first.is_ascii_digit())
    }

    /// The contents of a string. An unpaired surrogate is replaced with U+FFFD.
    pub fn decode_string(self) -> Option<Cow<'a, str>> {
        let contents = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if !contents.contains('\\') {
            return Some(contents.into());
        }
        serde_json::Deserializer::from_str(self.0).deserialize_bytes(LossyString).ok().map(Cow::Owned)
    }

    /// A number with its exact digits, or a string that isn't empty.
    pub fn decode_scalar(self) -> Option<Cow<'a, str>> {
        if self.is_number() { Some(self.0.into()) } else { self.decode_string().filter(|text| !text.is_empty()) }
    }

    /// Empty unless this is an array.
    pub fn iter_elements(self) -> impl Iterator<Item = Self> {
        split_children(if self.is_array() { self.0 } else { "" })
    }

    /// Keys and values. Empty unless this is an object.
    pub fn iter_members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut children = split_children(if self.is_object() { self.0 } else { "" });
        std::iter::from_fn(move || Some((children.next()?.decode_string()?, children.next()?)))
    }

    /// Resolves an RFC 6901 pointer. Of duplicate keys the last one counts, as in `serde_json`.
    pub fn resolve(self, pointer: &str) -> Option<Self> {
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return None;
        }
        pointer.split('/').skip(1).try_fold(self, |parent, segment| {
            if parent.is_array() {
                return parent.iter_elements().nth(segment.parse().ok()?);
            }
            let name = segment.replace("~1", "/").replace("~0", "~");
            parent.iter_members().filter(|(key, _)| *key == name).last().map(|(_, value)| value)
        })
    }

    pub fn is_deeper_than(self, max_depth: usize) -> bool {
        if memchr::memchr2_iter(b'{', b'[', self.0.as_bytes()).nth(max_depth).is_none() {
            return false;
        }
        let mut depth = 0;
        tokenize(self.0).any(|token| {
            match self.0.as_bytes()[token.start] {
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            depth > max_depth
        })
    }

    /// Appends the same value on one line, without whitespace or unnecessary escapes.
    pub fn write_compact(self, output: &mut String) {
        for token in tokenize(self.0).map(|token| &self.0[token]) {
            let may_be_shorter = token.starts_with('"') && (token.contains("\\u") || token.contains("\\/"));
            match may_be_shorter.then(|| serde_json::from_str::<String>(token)) {
                Some(Ok(text)) => write_string(&text, output),
                _ => output.push_str(token),
            }
        }
    }

    pub fn to_compact(self) -> String {
        let mut output = String::with_capacity(self.0.len());
        self.write_compact(&mut output);
        output
    }

    /// Masks secrets in keys, strings and numbers, however they are escaped. `None` if there are none.
    pub fn scrub(self, scrubber: &Scrubber) -> Option<String> {
        let has_literal_match = scrubber.finds(self.0.as_bytes());
        if !has_literal_match && !self.0.contains('\\') {
            return None;
        }
        let (mut output, mut copied_until) = (String::new(), 0);
        for range in tokenize(self.0) {
            let token = Json(&self.0[range.clone()]);
            if !has_literal_match && !token.0.contains('\\') {
                continue;
            }
            if let Some(text) = token.decode_scalar().filter(|text| scrubber.finds(text.as_bytes())) {
                output.push_str(&self.0[copied_until..range.start]);
                write_string(&scrubber.scrub_text(text.into_owned()), &mut output);
                copied_until = range.end;
            }
        }
        (copied_until > 0).then(|| output + &self.0[copied_until..])
    }
}

/// Builds the text of a JSON object, one member at a time.
#[derive(Default)]
pub struct ObjectBuilder(String);

impl ObjectBuilder {
    /// Starts with the members of `object`.
    pub fn from_value(object: &Value) -> Self {
        let mut text = object.to_string();
        text.pop();
        Self(if text.len() > 1 { text } else { String::new() })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn push(&mut self, key: &str, value: Json) {
        self.push_key(key, value.0.len());
        value.write_compact(&mut self.0);
    }

    pub fn push_object(&mut self, key: &str, object: Self) {
        let text = object.finish();
        self.push_key(key, text.len());
        self.0.push_str(&text);
    }

    pub fn finish(self) -> String {
        if self.is_empty() { "{}".into() } else { self.0 + "}" }
    }

    fn push_key(&mut self, key: &str, value_bytes: usize) {
        self.0.push(if self.is_empty() { '{' } else { ',' });
        write_string(key, &mut self.0);
        // The colon and the closing brace must not double the capacity after a large value.
        self.0.reserve(value_bytes + 2);
        self.0.push(':');
    }
}

fn write_string(text: &str, output: &mut String) {
    let _ = write!(output, "{}", Value::from(text));
}

/// The elements of an array, or the alternating keys and values of an object.
fn split_children(container: &str) -> impl Iterator<Item = Json<'_>> {
    let mut tokens = tokenize(container).skip(1);
    std::iter::from_fn(move || {
        let (mut depth, mut start) = (0_usize, None);
        for token in tokens.by_ref() {
            match container.as_bytes()[token.start] {
                b',' | b':' => continue,
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth = depth.checked_sub(1)?,
                _ => {}
            }
            let start = *start.get_or_insert(token.start);
            if depth == 0 {
                return Some(Json(&container[start..token.end]));
            }
        }
        None
    })
}

/// The byte ranges of the tokens of valid JSON.
fn tokenize(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        while bytes.get(end)?.is_ascii_whitespace() {
            end += 1;
        }
        let start = end;
        end += 1;
        match bytes[start] {
            b'{' | b'}' | b'[' | b']' | b',' | b':' => {}
            b'"' => loop {
                end += memchr::memchr2(b'"', b'\\', &bytes[end..])? + 1;
                if bytes[end - 1] == b'"' {
                    break;
                }
                end += 1;
            },
            _ => {
                while end < bytes.len() && !matches!(bytes[end], b',' | b'}' | b']' | ..=b' ') {
                    end += 1;
                }
            }
        }
        Some(start..end)
    })
}

struct LossyString;

impl Visitor<'_> for LossyString {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn generate_value() -> impl Strategy<Value = Value> {
        let text = || r#"[a-c"\\/{}\[\],: \né😀]{0,6}"#;
        let leaf = prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), text().prop_map(Value::from)];
        leaf.prop_recursive(4, 32, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    fn rebuild_value(json: Json) -> Value {
        match json.decode_string() {
            Some(text) => text.into(),
            None if json.is_array() => json.iter_elements().map(rebuild_value).collect(),
            None if json.is_object() => json.iter_members().map(|(key, value)| (key, rebuild_value(value))).collect(),
            None => json.as_str().parse().unwrap(),
        }
    }

    proptest! {
        #[test]
        fn traversal_and_compaction_agree_with_serde_json(expected in generate_value()) {
            let text = format!(" {expected:#}\n").replace('é', "\\u00e9");
            let json = Json::parse(&text).unwrap();
            prop_assert_eq!(json.to_compact(), expected.to_string());
            prop_assert_eq!(rebuild_value(json), expected);
        }
    }
}
