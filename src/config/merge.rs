//! Adds one TOML text to another, and keeps the comments and layout of both.

use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike, Value};

use crate::error::{Cause, Result};

/// `text` with the tables, keys and array items of `addition` that it lacks. No value in `text` is replaced.
pub fn merge_toml(text: &str, addition: &str) -> Result<String> {
    let parse_text = |text: &str| text.parse::<DocumentMut>().cause(|| "can't merge the TOML tables");
    let (mut document, mut remainder) = (parse_text(text)?, parse_text(addition)?);
    let is_comment_only = remainder.is_empty();
    move_shared_tables(document.as_table_mut(), remainder.as_table_mut(), false);
    if remainder.is_empty() && !is_comment_only {
        return Ok(document.to_string());
    }
    // New tables are appended as text, so that a comment at the end of `text` stays with its own table.
    let (start, end) = (document.to_string(), remainder.to_string());
    let separator = if start.trim().is_empty() { "" } else { "\n\n" };
    Ok(format!("{}{separator}{}\n", start.trim_end(), end.trim()))
}

/// Leaves in `addition` only the tables that can be appended to the text of `base`.
fn move_shared_tables(base: &mut dyn TableLike, addition: &mut dyn TableLike, is_base_inline: bool) {
    let names: Vec<_> = addition.iter().map(|(name, _)| name.to_owned()).collect();
    // A connector without `credential` was enrolled by a command, and a reference would replace that secret.
    for name in names.iter().filter(|name| *name != "credential") {
        let Some((key, item)) = addition.get_key_value_mut(name) else { continue };
        match base.get_mut(name) {
            Some(existing) => merge_item(existing, item),
            None if !is_base_inline && item.as_table().is_some_and(|table| !table.is_dotted()) => continue,
            None if is_base_inline => {
                let value = std::mem::take(item).into_value().map(|value| value.decorated(" ", ""));
                base.insert(name, value.map_or_else(|item| item, Item::Value));
            }
            None => {
                let key = toml_edit::Key::new(name).with_leaf_decor(key.leaf_decor().clone());
                base.entry_format(&key).or_insert(std::mem::take(item));
            }
        }
        if addition.get(name).and_then(Item::as_table).is_none_or(Table::is_empty) {
            addition.remove(name);
        }
    }
    addition.remove("credential");
}

fn merge_item(existing: &mut Item, addition: &mut Item) {
    let (is_inline, text_before) = (existing.is_inline_table(), existing.to_string());
    if let (Some(array), Some(items)) = (existing.as_array_mut(), addition.as_array()) {
        return items.iter().for_each(|item| append_item(array, item));
    }
    match (existing.as_table_like_mut(), addition.as_table_like_mut()) {
        (Some(base), Some(table)) => move_shared_tables(base, table, is_inline),
        _ => return drop(std::mem::take(addition)),
    }
    let is_changed = existing.to_string() != text_before;
    let Some(table) = addition.as_table_mut() else { return };
    // The comment above a heading explains the keys that were moved.
    if let Some(base) = existing.as_table_mut().filter(|base| is_changed && !base.is_dotted()) {
        let (own, moved) = (get_prefix(base.decor()), get_prefix(table.decor()).trim_start());
        if !own.contains(moved) {
            let prefix = format!("{}{moved}", if own.is_empty() { "\n" } else { own });
            base.decor_mut().set_prefix(prefix);
        }
    }
    table.set_implicit(true);
}

/// Follows the array's layout: one line, or one line for each item.
fn append_item(array: &mut Array, item: &Value) {
    let is_equal =
        |own: &Value| own.clone().decorated("", "").to_string() == item.clone().decorated("", "").to_string();
    if array.iter().any(|own| own.as_str().map_or_else(|| is_equal(own), |text| item.as_str() == Some(text))) {
        return;
    }
    let last_decor = array.iter().last().map(|last| last.decor().clone()).unwrap_or_default();
    let tail = format!("{}{}", get_text(last_decor.suffix()), get_text(Some(array.trailing())));
    if let Some(last) = array.iter_mut().last() {
        last.decor_mut().set_suffix("");
    }
    let (prefix, trailing) = match tail.rsplit_once('\n') {
        // A comment after the last item stays on that item's line.
        Some((comment, closing_indent)) => {
            let indent = get_prefix(&last_decor).rsplit_once('\n').map_or("  ", |(_, indent)| indent);
            array.set_trailing_comma(true);
            (format!("{comment}\n{indent}"), format!("\n{closing_indent}"))
        }
        None => ((if array.is_empty() { "" } else { " " }).to_owned(), tail),
    };
    array.push_formatted(item.clone().decorated(prefix, ""));
    array.set_trailing(trailing);
}

fn get_prefix(decor: &Decor) -> &str {
    get_text(decor.prefix())
}

fn get_text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_keeps_its_layout_and_comments() {
        for (before, expected) in [
            ("read = ['a']  # why", "read = ['a', 'b']  # why"),
            ("read = []", "read = ['b']"),
            ("read = [\"b\"]", "read = [\"b\"]"),
            ("read = [\n    'a',  # why\n]", "read = [\n    'a',  # why\n    'b',\n]"),
            ("read = [\n  'a'  # why\n]", "read = [\n  'a',  # why\n  'b',\n]"),
            ("tunnel = []  # why", "tunnel = []  # why\nread = ['b']"),
        ] {
            let merged = merge_toml(&format!("[egress]\n{before}\n"), "[egress]\nread = ['b']").unwrap();
            assert_eq!(merged, format!("[egress]\n{expected}\n"));
        }
    }

    #[test]
    fn every_spelling_of_a_table_is_merged() {
        let addition =
            "[exec]\nreadable = ['b']\nhide = ['c']\n[exec.env]\nNEW = '1'\n[connectors.slack]\nwrite = 'deny'";
        let expected = "connectors.slack.write = 'deny'\nexec = { readable = ['a', 'b'], hide = ['c'], env.NEW = '1' }";
        for text in [
            "[exec]\nreadable = ['a']",
            "exec.readable = ['a']",
            "exec = { readable = ['a'] }\nconnectors = {}",
            "[exec.env]\n[exec]\nreadable = ['a']\n[connectors]",
        ] {
            let merged = merge_toml(text, addition).unwrap();
            assert_eq!(merged.parse::<toml::Table>(), expected.parse(), "{merged}");
            assert_eq!(merge_toml(&merged, addition).unwrap(), merged);
        }
    }

    #[test]
    fn comments_stay_with_their_tables_and_values_are_not_replaced() {
        let addition = "# about a\n[a]\nx = 2\ncredential = 'env:A'\n# about y\ny = 3\n\n# about b\n[b]\n# z = 4\n";
        let expected = "\n# about a\n[a]\nx = 1\n# about y\ny = 3\n# w = 0\n\n# about b\n[b]\n# z = 4\n";
        assert_eq!(merge_toml("[a]\nx = 1\n# w = 0\n", addition).unwrap(), expected);
    }
}
