//! What the other layers take away from a proposed config.

use serde::Serialize;

use crate::config::{EgressCeiling, EgressRule, IsolationStrength};
use crate::error::Result;
use crate::pattern::Pattern;
use crate::url::HostPattern;
use crate::vault::AppliedState;

#[derive(PartialEq, Serialize)]
pub struct Restriction {
    /// As in `the organisation policy /etc/muse/policy.toml`.
    pub layer: String,
    /// The part of the config that is restricted, as in `connectors.github`.
    pub key: String,
    pub effect: String,
}

/// `merged` is the proposed state with its layers.
pub fn list_restrictions(merged: &AppliedState) -> Result<Vec<Restriction>> {
    let mut restrictions = Vec::new();
    let mut add_restriction = |layer: &str, key: &str, effect: String| {
        restrictions.push(Restriction { layer: layer.into(), key: key.into(), effect });
    };
    for connector in merged.resolve_connectors()? {
        let key = match connector.name.split_once(':') {
            Some((_, name)) => format!("integrations.{name}"),
            None => format!("connectors.{}", connector.name),
        };
        for layer in &connector.policy.layers {
            let defaults = [(layer.denies_reads, "reads"), (layer.denies_writes, "writes")].into_iter();
            let defaults = defaults.filter(|(is_denied, _)| *is_denied);
            let effects = (layer.prohibition.iter().map(|reason| format!("denies every request: {reason}")))
                .chain(defaults.map(|(_, class)| format!("denies the {class} that it doesn't name")))
                .chain(layer.deny.iter().map(|rule| format!("denies `{rule}`")))
                .chain(layer.ask.iter().map(|rule| format!("asks for `{rule}`")));
            effects.for_each(|effect| add_restriction(&layer.name, &key, effect));
        }
    }
    for layer in &merged.layers.organisations {
        for (key, effect) in layer.policy.egress.iter().flat_map(|ceiling| list_egress_effects(merged, ceiling)) {
            add_restriction(&layer.name, key, effect);
        }
        let minimum = layer.policy.exec.min_isolation;
        if minimum > IsolationStrength::None {
            add_restriction(&layer.name, "exec", format!("requires isolation {} or stronger", minimum.as_str()));
        }
    }
    Ok(restrictions)
}

fn list_egress_effects(merged: &AppliedState, ceiling: &EgressCeiling) -> Vec<(&'static str, String)> {
    let mut effects = Vec::new();
    for rule in &merged.config.egress.read {
        let covers_requests = |limit: &&EgressRule| {
            let covers_request = |own: &Pattern, limit: &Pattern| {
                own == limit || limit.as_str().strip_suffix("**").is_some_and(|start| own.as_str().starts_with(start))
            };
            rule.requests.iter().all(|own| limit.requests.iter().any(|limit| covers_request(own, limit)))
        };
        if !ceiling.read.iter().filter(covers_requests).any(|limit| covers_hosts(&limit.host, &rule.host)) {
            effects.push(("egress.read", format!("denies the part of `{rule}` that is outside its ceiling")));
        }
    }
    for tunnel in &merged.config.egress.tunnel {
        if !ceiling.tunnel.iter().any(|limit| covers_hosts(limit, tunnel)) {
            effects.push(("egress.tunnel", format!("denies the part of `{tunnel}` that is outside its ceiling")));
        }
    }
    effects
}

fn covers_hosts(limit: &HostPattern, own: &HostPattern) -> bool {
    let covers_name = (limit.wildcard || !own.wildcard) && limit.matches(&own.host, own.port.unwrap_or(443));
    limit == own || covers_name
}
