//! A connector's rules, normalized for its kind and routes.

use super::Route;
use super::kubernetes::list_equivalent_rules;
use crate::catalog::{Kind, Protocol};
use crate::config::{ConnectorConfig, Policy, Verdict};
use crate::pattern::{Alias, Pattern, RuleSet};

/// Everything that a verdict depends on. A pending request is revalidated by comparing these.
#[derive(Debug, Clone, PartialEq)]
pub struct ConnectorPolicy {
    pub graphql: Vec<Pattern>,
    pub reads: RuleSet,
    pub read: Verdict,
    pub write: Verdict,
    pub allow: RuleSet,
    pub ask: RuleSet,
    pub deny: RuleSet,
    pub agent_login: bool,
    /// Their rules are at the end of `ask` and `deny` too, so that a request is read as far as they need.
    pub layers: Vec<LayerPolicy>,
}

/// The limits that the organisation policy or the user config puts on one connector.
#[derive(Debug, Clone, PartialEq)]
pub struct LayerPolicy {
    /// As messages name the layer.
    pub name: String,
    pub deny: Vec<Pattern>,
    pub ask: Vec<Pattern>,
    /// The exceptions to `denies_reads` and `denies_writes`. They allow nothing by themselves.
    pub allow: Vec<Pattern>,
    pub denies_reads: bool,
    pub denies_writes: bool,
    /// Why the connector can't be used at all.
    pub prohibition: Option<String>,
}

impl LayerPolicy {
    pub(super) fn new(name: String, rules: ConnectorPolicy) -> Self {
        let (denies_reads, denies_writes) = (rules.read == Verdict::Deny, rules.write == Verdict::Deny);
        let allow = if denies_reads || denies_writes { rules.allow.to_vec() } else { Vec::new() };
        let (deny, ask) = (rules.deny.to_vec(), rules.ask.to_vec());
        Self { name, deny, ask, allow, denies_reads, denies_writes, prohibition: None }
    }

    /// Whether it can deny a request that none of its `deny` rules matches.
    pub fn denies_by_default(&self) -> bool {
        self.denies_reads || self.denies_writes || self.prohibition.is_some()
    }
}

impl ConnectorPolicy {
    /// Whether it equals `previous`, apart from appended `allow` rules.
    pub fn extends(&self, previous: &Self) -> bool {
        self.allow.starts_with(&previous.allow) && Self { allow: previous.allow.clone(), ..self.clone() } == *previous
    }

    pub(super) fn new(table: &ConnectorConfig, defaults: &Policy, kind: &Kind, routes: &[Route]) -> Self {
        let strip_prefixes =
            |rules: &[Pattern]| rules.iter().map(|rule| strip_base_prefix(rule, kind)).collect::<Vec<_>>();
        let expand_rules = |rules: &[Pattern]| {
            let mut rules = add_deletions(strip_prefixes(rules));
            if kind.routes[0].protocol == Protocol::Kubernetes {
                rules.extend(rules.iter().flat_map(list_equivalent_rules).collect::<Vec<_>>());
            }
            rules.into_iter().map(|rule| add_aliases(rule, kind, routes)).collect()
        };
        Self {
            graphql: kind.graphql.clone(),
            reads: strip_prefixes(&table.reads).into_iter().collect(),
            read: table.read.unwrap_or(defaults.read),
            write: table.write.unwrap_or(defaults.write),
            allow: strip_prefixes(&table.allow).into_iter().collect(),
            ask: expand_rules(&table.ask),
            deny: expand_rules(&table.deny),
            layers: Vec::new(),
            agent_login: table.agent_login,
        }
    }

    pub(super) fn add_layer(&mut self, layer: LayerPolicy) {
        self.deny = self.deny.iter().chain(&layer.deny).cloned().collect();
        self.ask = self.ask.iter().chain(&layer.ask).cloned().collect();
        self.layers.push(layer);
    }

    /// `account` is the policy of the user's connector, whose routes are the same.
    pub fn add_account_layer(&mut self, name: String, account: Self) {
        // Otherwise the project could give a request the class that the account doesn't deny.
        if account.write == Verdict::Deny || account.read == Verdict::Deny {
            self.reads.clone_from(&account.reads);
        }
        self.add_layer(LayerPolicy::new(name, account));
    }

    /// Whether `rule` is the project's. Those come first in `ask`.
    pub fn is_own_ask_rule(&self, rule: &Pattern) -> bool {
        self.ask[..self.ask.len() - self.layers.iter().map(|layer| layer.ask.len()).sum::<usize>()].contains(rule)
    }
}

pub(super) fn parse_graphql_path(path: &str) -> Result<Pattern, String> {
    format!("* {path}").parse()
}

/// A path copied from the vendor's reference starts with the base's prefix, and as written would never match.
pub(super) fn strip_base_prefix(rule: &Pattern, kind: &Kind) -> Pattern {
    let relative = || {
        let (method, path) = rule.as_str().split_once(' ')?;
        let rest = path.strip_prefix(kind.routes[0].url.as_ref()?.prefix()).filter(|rest| rest.starts_with('/'))?;
        format!("{method} {rest}").parse().ok()
    };
    relative().unwrap_or_else(|| rule.clone())
}

/// An `ask` or `deny` rule also matches the kind's aliases, and matches if its path was copied with a route's prefix.
fn add_aliases(rule: Pattern, kind: &Kind, routes: &[Route]) -> Pattern {
    let prefixes = routes.iter().map(|route| route.base.prefix());
    let copied = prefixes.filter(|prefix| !prefix.is_empty() && rule.as_str().contains(&format!(" {prefix}/")));
    let unprefixed: Vec<_> =
        copied.map(|prefix| Alias { of: format!("* {prefix}/**"), also: "* /**".into(), except: None }).collect();
    rule.with_aliases(unprefixed.iter().chain(&kind.aliases), &kind.id_fields)
}

/// An `ask` or `deny` rule for pushes to a ref also applies to its deletion.
fn add_deletions(mut rules: Vec<Pattern>) -> Vec<Pattern> {
    let deletion = |rule: &Pattern| format!("delete:{}", rule.as_str().strip_prefix("push:")?).parse().ok();
    rules.extend(rules.iter().filter_map(deletion).collect::<Vec<Pattern>>());
    rules
}
