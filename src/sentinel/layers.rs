//! The verdicts of the organisation policy and the user config. Each reason names its layer.

use super::denial::Denial;
use super::snapshot::{PolicySnapshot, find_pinned_address};
use crate::config::EgressCeiling;
use crate::connector::{Connector, LayerPolicy};
use crate::pattern::{Fields, Pattern, Subject};
use crate::protocol::{Class, Head, Operation};
use crate::url::{Host, Origin, Url};

/// Why a layer denies `operation`, whatever the project allows.
pub(super) fn find_layer_denial(connector: &Connector, operation: &Operation) -> Option<String> {
    connector.policy.layers.iter().find_map(|layer| {
        let (LayerPolicy { name, .. }, subject) = (layer, operation.subject());
        if let Some(pattern) = layer.deny.iter().find(|pattern| pattern.matches_any_form(&subject)) {
            return Some(format!("deny rule `{pattern}` of {name}"));
        }
        if operation.opaque && !layer.deny.is_empty() {
            return Some(format!("it could not be understood, so the deny rules of {name} can't be checked"));
        }
        let is_named = |pattern: &Pattern| pattern.matches_all_forms(&subject);
        let default_denial = match operation.class {
            Class::Read => layer.denies_reads.then_some("reads"),
            Class::Write => layer.denies_writes.then_some("writes"),
        };
        let default_denial = default_denial.filter(|_| !layer.allow.iter().chain(&layer.ask).any(is_named));
        default_denial.map(|class| format!("the default for {class} of {name}")).or_else(|| layer.prohibition.clone())
    })
}

/// Why a layer asks about `operation`. The caller ensures that this doesn't replace a denial.
pub(super) fn find_layer_question(connector: &Connector, operation: &Operation) -> Option<String> {
    connector.policy.layers.iter().find_map(|layer| {
        let subject = operation.subject();
        // What wasn't understood may be what a rule is about.
        let pattern = layer.ask.iter().find(|pattern| operation.opaque || pattern.matches_any_form(&subject))?;
        Some(format!("ask rule `{pattern}` of {}", layer.name))
    })
}

/// Denies a read of one of the connector's download hosts, if a layer would not allow a GET of that path.
pub(super) fn check_download(snapshot: &PolicySnapshot, connector: &Connector, url: &Url) -> Result<(), Denial> {
    let operation = Operation {
        changed_definition: None,
        content_digest: None,
        name: None,
        alias: None,
        method: "GET".into(),
        path: url.path().into(),
        class: Class::Read,
        mints: false,
        opaque: false,
        forbidden: None,
        fields: Fields::default(),
    };
    let find_question = || Some(find_layer_question(connector, &operation)? + ", and a download can't be approved");
    match find_layer_denial(connector, &operation).or_else(find_question) {
        Some(reason) => Err(Denial::from_policy(reason)),
        None => check_connector_pin(snapshot, url.origin()),
    }
}

/// Denies a connector's request to a host outside its routes, if that is pinned to an address outside a ceiling.
pub(super) fn check_connector_pin(snapshot: &PolicySnapshot, origin: &Origin) -> Result<(), Denial> {
    deny_violation(snapshot.applied.layers.organisations.iter().find_map(|layer| {
        let address = find_pinned_address(&snapshot.applied.config.network.resolve, origin)?;
        layer.find_connector_pin_violation(&origin.host, address)
    }))
}

/// Denies a request that no connector covers, unless every egress ceiling includes it.
pub(super) fn check_request_ceiling(snapshot: &PolicySnapshot, head: &Head) -> Result<(), Denial> {
    let origin = head.url.origin();
    check_ceilings(snapshot, "read", &origin.host, origin.port, |ceiling, host, port| {
        let fields = Fields::default();
        let subject = Subject::new(head.method.as_str(), head.url.path(), None, &fields);
        let rules = ceiling.read.iter().filter(|rule| rule.host.matches(host, port));
        rules.flat_map(|rule| &rule.requests).any(|request| request.matches_all_forms(&subject))
    })
}

/// Denies a tunnel, unless every egress ceiling includes it.
pub(super) fn check_tunnel_ceiling(snapshot: &PolicySnapshot, host: &Host, port: u16) -> Result<(), Denial> {
    check_ceilings(snapshot, "tunnel", host, port, |ceiling, host, port| {
        ceiling.tunnel.iter().any(|tunnel| tunnel.matches(host, port))
    })
}

/// Denies a host that no edit of `[egress]` could open.
pub(super) fn check_host_ceiling(snapshot: &PolicySnapshot, host: &Host, port: u16) -> Result<(), Denial> {
    check_tunnel_ceiling(snapshot, host, port).or_else(|_| {
        check_ceilings(snapshot, "read", host, port, |ceiling, host, port| {
            ceiling.read.iter().any(|rule| rule.host.matches(host, port))
        })
    })
}

/// `is_included` must hold for `host` and `port`, and for the address that `[network] resolve` pins them to.
fn check_ceilings(
    snapshot: &PolicySnapshot,
    key: &str,
    host: &Host,
    port: u16,
    is_included: impl Fn(&EgressCeiling, &Host, u16) -> bool,
) -> Result<(), Denial> {
    deny_violation(snapshot.applied.layers.organisations.iter().find_map(|layer| {
        if !is_included(layer.policy.egress.as_ref()?, host, port) {
            return Some(format!("it is not in `[egress] {key}` of {}", layer.name));
        }
        let origin = Origin { tls: true, host: host.clone(), port };
        let address = find_pinned_address(&snapshot.applied.config.network.resolve, &origin)?;
        layer.find_pin_violation(key, host, address, &is_included)
    }))
}

fn deny_violation(violation: Option<String>) -> Result<(), Denial> {
    violation
        .map_or(Ok(()), |reason| Err(Denial::from_policy(reason).help("only that file's administrator can allow it")))
}
