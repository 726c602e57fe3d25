//! The difference between two configs, key by key. A change widens unless it is known not to.

use std::fmt::{self, Display};

use serde::Serialize;
use serde_json::{Value, json};

use crate::config::{Config, ConnectorConfig, Period, Trust, Verdict};
use crate::credential::provider::Reference;
use crate::error::{Cause, Result};
use crate::secret::sha256_hex;
use crate::vault::AppliedState;

#[derive(Debug, PartialEq, Serialize)]
pub struct Change {
    /// As in `connectors.github.allow`.
    pub key: String,
    /// Null where something was added. Of a list, one item.
    pub from: Value,
    /// Null where something was removed.
    pub to: Value,
    pub widens: bool,
}

pub fn diff_states(before: &AppliedState, after: &AppliedState) -> Result<Vec<Change>> {
    let mut diff = Diff { before: &before.config, after: &after.config, changes: Vec::new() };
    diff.compare(&[], &build_tree(before)?, &build_tree(after)?);
    Ok(diff.changes)
}

fn build_tree(applied: &AppliedState) -> Result<Value> {
    let mut tree = serde_json::to_value(&applied.config).cause(|| "can't store the config")?;
    if let Some(pem) = &applied.ca_pem {
        tree["network"]["ca_file_sha256"] = sha256_hex(pem.as_bytes())[..16].into();
    }
    Ok(tree)
}

struct Diff<'a> {
    before: &'a Config,
    after: &'a Config,
    changes: Vec<Change>,
}

impl Diff<'_> {
    fn compare(&mut self, path: &[&str], from: &Value, to: &Value) {
        let is_unset = |value: &Value| value.is_null() || *value == json!(false) || *value == json!([]);
        match (path, from, to) {
            _ if from == to => {}
            ([_, _, "base_url" | "url"], Value::String(old), Value::String(new))
                if old.trim_end_matches('/') == new.trim_end_matches('/') => {}
            (["connectors" | "integrations", _], _, Value::Null) => self.push(path, &json!({}), to),
            (["connectors" | "integrations", _], Value::Null, Value::Object(table)) => {
                self.push(path, from, &json!({}));
                for (key, value) in table.iter().filter(|(_, value)| !is_unset(value)) {
                    self.compare(&[path, &[key]].concat(), from, value);
                }
            }
            // A kind file may name a thousand operations.
            ([_, _, "definition", "operations"], Value::Null, Value::Object(names)) => {
                self.push(path, from, &format!("{} names", names.len()).into());
            }
            (_, Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
                let keys = |table: &'_ Value| table.as_object().into_iter().flat_map(|t| t.keys().cloned()).collect();
                let (old, new): (Vec<_>, Vec<_>) = (keys(from), keys(to));
                for key in new.iter().chain(old.iter().filter(|key| to.get(key).is_none())) {
                    self.compare(&[path, &[key]].concat(), &from[key], &to[key]);
                }
            }
            // The order of a command's words matters.
            (["policy", "notify"], ..) => self.push(path, from, to),
            (_, Value::Array(_) | Value::Null, Value::Array(_) | Value::Null) => {
                for item in subtract_list(from, to) {
                    self.push(path, item, &Value::Null);
                }
                for item in subtract_list(to, from) {
                    self.push(path, &Value::Null, item);
                }
            }
            _ => self.push(path, from, to),
        }
    }

    fn push(&mut self, path: &[&str], from: &Value, to: &Value) {
        let shown = |value: &Value| match value.as_str().map(str::parse::<Reference>) {
            Some(Ok(reference)) if path.ends_with(&["credential"]) => reference.get_label().into(),
            _ => value.clone(),
        };
        let widens = !self.is_harmless(path, from, to);
        self.changes.push(Change { key: path.join("."), from: shown(from), to: shown(to), widens });
    }

    /// Whether the agent, a source and a host can each do no more after this change than before it.
    fn is_harmless(&self, path: &[&str], from: &Value, to: &Value) -> bool {
        let (added, removed) = (from.is_null(), to.is_null());
        let period = |value: &Value| value.as_str().and_then(|text| text.parse::<Period>().ok());
        match *path {
            ["connectors" | "integrations", _] => removed,
            // The keys of a new table stay together.
            ["connectors", name, ..] if !self.before.connectors.contains_key(name) => false,
            ["integrations", name, ..] if !self.before.integrations.contains_key(name) => false,
            ["connectors", name, key] => {
                let (old, new) = (&self.before.connectors[name], &self.after.connectors[name]);
                let ((had_read, had_write), (read, write)) =
                    (get_default_verdicts(self.before, old), get_default_verdicts(self.after, new));
                match key {
                    "optional" | "env" => true,
                    "deny" => added,
                    "allow" | "credential_ttl" => removed,
                    // The account's rules go with it, and a credential that it replaced returns.
                    "credential" => removed && old.get_account_name().is_none(),
                    // `ask` beats a default of "deny" too.
                    "ask" => added && read.max(write) < Verdict::Deny,
                    "reads" => removed && read <= write,
                    "read" => read >= had_read,
                    "write" => write >= had_write,
                    "trust" => old.trust != Some(Trust::Low),
                    "allow_http" | "agent_login" => *to == json!(false),
                    "rate_limit" => match (old.rate_limit, new.rate_limit) {
                        (Some(old), Some(new)) => new.count <= old.count && new.per >= old.per,
                        (old, _) => old.is_none(),
                    },
                    _ => false,
                }
            }
            ["policy", "read"] => self.after.policy.read > self.before.policy.read,
            ["policy", "write"] => self.after.policy.write > self.before.policy.write,
            // What an included file contributes has changes of its own.
            ["include"] | ["policy", "wait"] | ["integrations", _, "interval" | "timeout"] => true,
            ["policy", "notify"] => *to == json!([]),
            ["policy", "after_low_trust"] => to == "ask",
            ["integrations", _, "enabled"] => *to == json!(false),
            ["integrations", _, "trust"] => to == "low",
            ["egress", "unknown"] => to == "deny",
            ["exec", "hide"] => added,
            ["exec", "agents", ..] => removed || *to == json!(false) && !added,
            ["exec", "writable" | "readable" | "pass_env" | "host_ports" | "publish_ports" | "env", ..]
            | ["egress", "read" | "tunnel"]
            | ["network", "ca_file" | "ca_file_sha256"] => removed,
            // A shorter memory would let an agent's edit erase the record of what it did.
            ["retention", _] => period(to) > period(from) || to.as_u64() > from.as_u64(),
            _ => false,
        }
    }
}

/// What happens to a read, and to a write, that no rule names.
fn get_default_verdicts(config: &Config, connector: &ConnectorConfig) -> (Verdict, Verdict) {
    (connector.read.unwrap_or(config.policy.read), connector.write.unwrap_or(config.policy.write))
}

fn subtract_list<'a>(list: &'a Value, other: &Value) -> Vec<&'a Value> {
    let others: std::collections::HashSet<_> = other.as_array().into_iter().flatten().collect();
    list.as_array().into_iter().flatten().filter(|item| !others.contains(item)).collect()
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, from, to, .. } = self;
        match (from, to) {
            (Value::Null, Value::Object(_)) => write!(f, "+ [{key}]"),
            (Value::Object(_), Value::Null) => write!(f, "- [{key}]"),
            (Value::Null, _) => write!(f, "+ {key} = {to}"),
            (_, Value::Null) => write!(f, "- {key} = {from}"),
            _ => write!(f, "~ {key} = {to} (was {from})"),
        }
    }
}
