//! How a project's connector table relates to the table of the user's account that it names.

use serde_json::{Map, Value};

use super::{ConnectorConfig, Trust};

/// The project sets these for itself.
const PROJECT_KEYS: [&str; 8] = ["credential", "credential_ttl", "optional", "read", "write", "allow", "ask", "deny"];
/// The account gives the default of these. Any other key, also a future one, must have the account's value.
const OVERRIDABLE_KEYS: [&str; 3] = ["env", "reads", "rate_limit"];

/// `table`, with the value that the account `account_name` has for each key that `table` leaves out.
pub fn inherit_account_keys(table: &ConnectorConfig, account_name: &str, account: &ConnectorConfig) -> ConnectorConfig {
    let (mut keys, defaults) = (list_keys(table), list_keys(&ConnectorConfig::default()));
    for (key, value) in list_keys(&with_explicit_kind(account_name, account)) {
        if !PROJECT_KEYS.contains(&key.as_str()) && keys.get(&key) == defaults.get(&key) {
            keys.insert(key, value);
        }
    }
    serde_json::from_value(keys.into()).unwrap_or_else(|_| table.clone())
}

/// The keys with which `table` would send the account's credential elsewhere, or classify its requests differently.
pub fn list_conflicting_keys(table: &ConnectorConfig, account_name: &str, account: &ConnectorConfig) -> Vec<String> {
    let (own, expected) = (list_keys(table), list_keys(&with_explicit_kind(account_name, account)));
    let is_fixed = |key: &&String| !PROJECT_KEYS.contains(&key.as_str()) && !OVERRIDABLE_KEYS.contains(&key.as_str());
    let keys = own.keys().chain(expected.keys().filter(|key| !own.contains_key(*key)));
    // A project may trust an account less than its user does.
    let keys = keys.filter(|key| *key != "trust" || table.trust != Some(Trust::Low));
    keys.filter(is_fixed).filter(|key| own.get(*key) != expected.get(*key)).cloned().collect()
}

fn with_explicit_kind(name: &str, table: &ConnectorConfig) -> ConnectorConfig {
    ConnectorConfig { kind: Some(table.get_kind_name(name).to_owned()), ..table.clone() }
}

fn list_keys(table: &ConnectorConfig) -> Map<String, Value> {
    match serde_json::to_value(table) {
        Ok(Value::Object(keys)) => keys,
        _ => unreachable!("a connector table is a JSON object"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_table(text: &str) -> ConnectorConfig {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn the_destination_is_inherited_and_the_rules_are_not() {
        let account = parse_table("base_url = 'https://git.example.com'\nallow = ['POST /**']\nenv = ['A']");
        let table = inherit_account_keys(&parse_table("env = ['B']"), "github", &account);
        assert_eq!(table, parse_table("kind = 'github'\nbase_url = 'https://git.example.com'\nenv = ['B']"));
        assert!(list_conflicting_keys(&table, "github", &account).is_empty());
    }

    #[test]
    fn a_project_can_lower_trust_and_not_raise_it() {
        let (low, source) = (parse_table("kind = 'github'\ntrust = 'low'"), parse_table("trust = 'source'"));
        assert!(list_conflicting_keys(&low, "github", &source).is_empty());
        assert_eq!(list_conflicting_keys(&inherit_account_keys(&source, "github", &low), "github", &low), ["trust"]);
    }

    #[test]
    fn another_kind_or_header_conflicts() {
        let account = parse_table("");
        let table = inherit_account_keys(&parse_table("kind = 'http'\nheader = 'X-Key'"), "github", &account);
        assert_eq!(list_conflicting_keys(&table, "github", &account), ["kind", "header"]);
    }
}
