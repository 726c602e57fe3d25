//! A settings file as a tree of values, whatever its format.

use std::path::Path;

use serde_json::{Map, Value};

pub type Table = Map<String, Value>;

#[derive(Debug, Clone, Copy)]
pub enum Format {
    Json,
    Toml,
    Yaml,
}

impl Format {
    pub fn from_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "json" | "jsonc" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            "yml" | "yaml" => Some(Self::Yaml),
            _ => None,
        }
    }
}

/// An empty file is an empty table. A parser's message is dropped, because it may quote a credential.
pub fn parse_table(path: &Path, bytes: &[u8]) -> Option<Table> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let table: Option<Table> = match Format::from_path(path)? {
        Format::Json => jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()?,
        Format::Toml => Some(toml::from_str(&text).ok()?),
        Format::Yaml => serde_saphyr::from_str(&text).ok()?,
    };
    Some(table.unwrap_or_default())
}

pub fn format_table(path: &Path, table: &Table) -> Option<String> {
    match Format::from_path(path)? {
        // JSON is valid YAML.
        Format::Json | Format::Yaml => serde_json::to_string_pretty(table).ok(),
        Format::Toml => toml::to_string(table).ok(),
    }
}

/// The values at `dotted_key`, in which `*` matches any member.
pub fn select_values<'a>(table: &'a mut Table, dotted_key: &str) -> Vec<&'a mut Value> {
    let (first, rest) = dotted_key.split_once('.').unwrap_or((dotted_key, ""));
    let values = table.iter_mut().filter(|(key, _)| first == "*" || *key == first).map(|(_, value)| value);
    if rest.is_empty() {
        return values.collect();
    }
    values.filter_map(Value::as_object_mut).flat_map(|inner| select_values(inner, rest)).collect()
}

pub fn remove_key(table: &mut Table, dotted_key: &str) {
    match dotted_key.rsplit_once('.') {
        Some((parent, key)) => {
            let parents = select_values(table, parent).into_iter().filter_map(Value::as_object_mut);
            parents.for_each(|parent| drop(parent.shift_remove(key)));
        }
        None => drop(table.shift_remove(dotted_key)),
    }
}

/// The strings in `value`, at any depth.
pub fn list_strings(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(list_strings).collect(),
        Value::Object(table) => table.values_mut().flat_map(list_strings).collect(),
        _ => Vec::new(),
    }
}

/// Tables are merged. Any other value of `overlay` replaces that of `table`.
pub fn merge_tables(table: &mut Table, overlay: &Table) {
    for (key, value) in overlay {
        match (table.get_mut(key), value) {
            (Some(Value::Object(inner)), Value::Object(inner_overlay)) => merge_tables(inner, inner_overlay),
            _ => drop(table.insert(key.clone(), value.clone())),
        }
    }
}

/// Removes from `table` the keys that `previous` has and `current` lacks.
pub fn remove_obsolete_keys(table: &mut Table, previous: &Table, current: &Table) {
    for (key, value) in previous {
        match (table.get_mut(key), value, current.get(key)) {
            (_, _, None) => drop(table.shift_remove(key)),
            (Some(Value::Object(inner)), Value::Object(previous), Some(Value::Object(current))) => {
                remove_obsolete_keys(inner, previous, current);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_format_is_parsed_with_a_bom_crlf_and_comments_or_empty() {
        for (name, comment, text) in
            [("a.json", "// c", "{\"a\": [1,],\r\n}"), ("a.toml", "# c", "a = [1]"), ("a.yml", "# c", "a:\r\n- 1")]
        {
            let parse_text = |text: &str| parse_table(name.as_ref(), text.as_bytes()).map(Value::Object);
            assert_eq!(parse_text(&format!("\u{feff}{comment}\r\n{text}")), Some(json!({"a": [1]})), "{name}");
            assert_eq!([parse_text(""), parse_text(comment)], [Some(json!({})), Some(json!({}))], "{name}");
            assert_eq!(parse_text("[[1"), None, "{name}");
        }
    }
}
