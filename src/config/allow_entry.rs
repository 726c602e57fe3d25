//! One item of an allowlist in `muse.toml`: what a denial suggests, and what `muse allow` adds.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::Config;
use crate::error::{Error, Result};
use crate::text::acts_on_terminal;
use crate::url::Authority;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AllowList {
    /// `[egress] read`.
    Read,
    /// `[egress] tunnel`.
    Tunnel,
    /// The `allow` of the connector with this name.
    Connector(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AllowEntry {
    pub list: AllowList,
    pub text: String,
}

impl AllowList {
    /// `table` is a heading without its brackets.
    pub fn from_key(table: &str, key: &str) -> Self {
        match table.strip_prefix("connectors.") {
            Some(name) => Self::Connector(name.to_owned()),
            None if key == "tunnel" => Self::Tunnel,
            None => Self::Read,
        }
    }

    fn get_key(&self) -> (String, &'static str) {
        match self {
            Self::Read => ("egress".into(), "read"),
            Self::Tunnel => ("egress".into(), "tunnel"),
            Self::Connector(name) => (format!("connectors.{}", toml_edit::Key::new(name)), "allow"),
        }
    }
}

impl AllowEntry {
    pub fn from_host(host: impl Display) -> Self {
        Self { list: AllowList::Read, text: host.to_string() }
    }

    /// The entry that allows a request which no rule covers. `authority` has no default port.
    pub fn from_request(method: &str, authority: &str, path: &str) -> Self {
        match (method, authority.parse()) {
            ("CONNECT", Ok(Authority { host, port: None | Some(443 | 80) })) => Self::from_host(host),
            ("CONNECT", _) => Self { list: AllowList::Tunnel, text: authority.into() },
            ("GET" | "HEAD" | "DNS", _) => Self::from_host(authority),
            _ => Self::from_host(format_args!("{method} {authority}{path}")),
        }
    }

    /// People paste URLs, so a scheme and a final slash are dropped.
    pub fn from_argument(list: AllowList, text: &str) -> Self {
        let without_scheme = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"));
        Self { list, text: without_scheme.map_or(text, |rest| rest.trim_end_matches('/')).trim().to_owned() }
    }

    /// As in `egress.read`.
    pub fn format_key(&self) -> String {
        let (table, key) = self.list.get_key();
        format!("{table}.{key}")
    }

    pub fn is_egress(&self) -> bool {
        !matches!(self.list, AllowList::Connector(_))
    }

    /// Whether `text`, which the agent chose, means only itself as a rule, as an argument and on a terminal.
    pub fn is_literal(&self) -> bool {
        !self.text.starts_with('-') && !self.text.contains(|c| c == '*' || acts_on_terminal(c))
    }

    /// The table's heading and one `key = [text]` line.
    pub fn format_toml(&self) -> String {
        let (table, key) = self.list.get_key();
        format!("[{table}]\n{key} = [{}]", toml::Value::from(&*self.text))
    }

    /// Returns `false` if `config` has the entry already.
    pub fn insert_into(&self, config: &mut Config) -> Result<bool> {
        match &self.list {
            AllowList::Read => insert_parsed(&mut config.egress.read, &self.text),
            AllowList::Tunnel => insert_parsed(&mut config.egress.tunnel, &self.text),
            AllowList::Connector(name) => match config.connectors.get_mut(name) {
                Some(connector) => insert_parsed(&mut connector.allow, &self.text),
                None => Err(Error::usage(format!("there is no connector named {name}"))),
            },
        }
    }
}

fn insert_parsed<T: std::str::FromStr<Err: Display> + PartialEq>(list: &mut Vec<T>, text: &str) -> Result<bool> {
    // The message leaves out `text`, which may be a URL with a password.
    let item = text.parse().map_err(|cause| Error::usage(format!("that is not a valid entry: {cause}")))?;
    let is_new = !list.contains(&item);
    list.extend(is_new.then_some(item));
    Ok(is_new)
}

impl Display for AllowEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.format_key(), toml::Value::from(&*self.text))
    }
}

/// One shell command for each list, which adds the literal ones of `entries`.
pub fn format_allow_commands<'a>(entries: impl IntoIterator<Item = &'a AllowEntry>) -> Vec<String> {
    let mut texts_by_list = BTreeMap::<_, Vec<&str>>::new();
    for entry in entries.into_iter().filter(|entry| entry.is_literal()) {
        let texts = texts_by_list.entry(&entry.list).or_default();
        if !texts.contains(&&*entry.text) {
            texts.push(&entry.text);
        }
    }
    let format_command = |(list, texts): (&AllowList, Vec<&str>)| {
        let flags = match list {
            AllowList::Read => vec![],
            AllowList::Tunnel => vec!["--tunnel"],
            AllowList::Connector(name) => vec!["--connector", name],
        };
        shlex::try_join(["muse", "allow"].into_iter().chain(flags).chain(texts)).ok()
    };
    texts_by_list.into_iter().filter_map(format_command).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_quoted_and_have_no_duplicate_wildcard_or_flag() {
        let build_rule = |text: &str| AllowEntry { list: AllowList::Connector("api".into()), text: text.into() };
        let mut entries = ["a.test", "-y", "b.test", "a.test"].map(AllowEntry::from_host).to_vec();
        entries.extend(["POST /$(id)", "POST /**", "POST /\u{1b}[2J"].map(build_rule));
        let expected = ["muse allow a.test b.test", "muse allow --connector api 'POST /$(id)'"];
        assert_eq!(format_allow_commands(&entries), expected);
    }
}
