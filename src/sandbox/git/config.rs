//! Parses git config files without starting a process. The guard, which must agree with git exactly, runs git instead.

use gix_config::parse::{EventRef, Events, SectionRef};

pub struct Section {
    /// In lowercase, without the subsection.
    pub name: String,
    /// With its brackets, such as `[remote "origin"]`.
    pub header: String,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    key: String,
    /// With quotes and escapes, without line continuations. `None` for a key without `=`.
    raw_value: Option<String>,
}

impl Entry {
    /// The unquoted value, if this entry sets `key`.
    pub fn get_value(&self, key: &str) -> Option<String> {
        let raw_value = self.raw_value.as_deref().filter(|_| self.key.eq_ignore_ascii_case(key))?;
        Some(gix_config::value::normalize(raw_value).to_string())
    }

    pub fn format_line(&self) -> String {
        self.raw_value.as_ref().map_or_else(|| self.key.clone(), |value| format!("{} = {value}", self.key))
    }
}

/// Drops comments, and does not follow includes. `None` for a syntax error, which git rejects too.
pub fn parse_sections(text: &str) -> Option<Vec<Section>> {
    Some(Events::from_str(text).ok()?.sections().map(convert_section).collect())
}

fn convert_section(parsed: SectionRef) -> Section {
    let mut section = Section { name: String::new(), header: parsed.header().to_string(), entries: Vec::new() };
    for event in parsed.iter() {
        match (event, section.entries.last_mut()) {
            (EventRef::SectionHeader { name, .. }, _) => section.name = name.to_string().to_ascii_lowercase(),
            (EventRef::SectionValueName(key), _) => {
                section.entries.push(Entry { key: key.to_string(), raw_value: None })
            }
            (EventRef::KeyValueSeparator, Some(entry)) => entry.raw_value = Some(String::new()),
            (
                EventRef::Value(part) | EventRef::ValueNotDone(part) | EventRef::ValueDone(part),
                Some(Entry { raw_value: Some(value), .. }),
            ) => value.push_str(&String::from_utf8_lossy(part)),
            _ => {}
        }
    }
    section
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_keep_their_quoting_and_lose_continuations_and_comments() {
        let sections = parse_sections("[Core \"a\\\"b\"] bare\r\n\tPath = \"x #\\\n1\" ; comment\nempty =\n").unwrap();
        let [Section { name, header, entries }] = &sections[..] else { panic!("expected one section") };
        assert_eq!((&**name, &**header), ("core", "[Core \"a\\\"b\"]"));
        assert_eq!(Vec::from_iter(entries.iter().map(Entry::format_line)), ["bare", "Path = \"x #1\"", "empty = "]);
        assert_eq!(entries[1].get_value("path").as_deref(), Some("x #1"));
    }

    #[test]
    fn a_syntax_error_yields_no_sections() {
        assert!(parse_sections("[user]\nname = \"unterminated\n").is_none());
    }
}
