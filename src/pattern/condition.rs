//! `field=value`, where the field is a dotted path.

use super::MAX_FIELD_DEPTH;
use super::glob::Glob;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Condition {
    /// As written, still percent-encoded.
    text: String,
    /// Never empty. A `%2E` is a dot inside a segment.
    pub path: Vec<String>,
    pub value: Glob,
}

impl Condition {
    /// Accepts conditions that can't match, since a vault may store them. [`find_condition_problem`] reports those.
    pub fn parse(text: &str) -> Result<Self, String> {
        let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        match text.split_once('=') {
            Some((field, value)) if !field.is_empty() => Ok(Self {
                text: text.to_owned(),
                path: field.split('.').map(decode).collect(),
                value: Glob::value(&decode(value)),
            }),
            _ => Err("expected `METHOD /path` or an operation's name, then only `field=value` (a space is %20)".into()),
        }
    }

    fn find_syntax_problem(&self) -> Option<String> {
        let (field, value) = self.text.split_once('=')?;
        let remedy = if field.contains("://") || field.contains('?') {
            "is a URL or a query; write a path below the base URL, then `field=value`".into()
        } else if field.split('.').any(str::is_empty) {
            "has an empty path segment; write `parent.child=value`, and %2E for a dot inside a key".into()
        } else if field.contains('*') || field.starts_with("$.") {
            "has a wildcard or `$.` in its field; write each key, as in `items.0.id=7` (%2A is a literal `*`)".into()
        } else if field.ends_with(['!', '<', '>', '~', '^']) || value.starts_with('=') {
            "uses an operator other than `=`; write `field=value`, and put exceptions in `deny`".into()
        } else if ['"', '\'']
            .iter()
            .any(|quote| value.len() > 1 && value.starts_with(*quote) && value.ends_with(*quote))
        {
            "has a quoted value; remove the quotes (a space is %20, a literal quote %22 or %27)".into()
        } else if value.split_once('&').is_some_and(|(_, rest)| rest.contains('=')) {
            "joins fields with `&`; separate conditions with a space (%26 is a literal `&`)".into()
        } else if field.contains('/') {
            "has a slash in its field; write `parent.child=value` (%2F is a literal slash)".into()
        } else if self.path.len() > MAX_FIELD_DEPTH {
            format!("has more than {MAX_FIELD_DEPTH} path segments; name a field that is nested less deeply")
        } else {
            return None;
        };
        Some(format!("the condition `{}` {remedy}", self.text))
    }
}

/// Why no unambiguous request can satisfy all of `conditions`.
pub(super) fn find_condition_problem(conditions: &[Condition]) -> Option<String> {
    conditions.iter().enumerate().find_map(|(index, condition)| {
        condition.find_syntax_problem().or_else(|| {
            let contradicts =
                |other: &&Condition| other.path == condition.path && !other.value.intersects(&condition.value);
            let (first, second) = (&conditions[..index].iter().find(contradicts)?.text, &condition.text);
            Some(format!("`{first}` and `{second}` can't both hold; write one rule for each value"))
        })
    })
}
