//! An organisation policy, joined with the catalog and applied to connectors.

use std::path::{Path, PathBuf};

use super::policy::{ConnectorPolicy, LayerPolicy};
use super::resolve::resolve_connector;
use super::resolved::Connector;
use super::rule_check::RuleUsage;
use crate::catalog::Catalog;
use crate::config::{ConnectorConfig, KindRules, OrganisationPolicy, Policy};
use crate::error::{Error, Result};
use crate::text::{closest, visible};
use crate::url::{Origin, Url};

pub struct OrganisationLayer {
    pub path: PathBuf,
    /// As messages name it.
    pub name: String,
    pub policy: OrganisationPolicy,
    /// The vendor's own base URLs of each kind that has rules.
    cloud_bases: Vec<(String, Url)>,
}

impl OrganisationLayer {
    /// Fails unless the whole file is valid, since a rule that can't match would protect nothing.
    pub fn load_file(catalog: &Catalog, path: &Path) -> Result<Self> {
        let name = format!("the organisation policy {}", path.display());
        let add_context = |error: Error| {
            Error::failed(format!("{name} can't be used, so nothing is allowed: {}", visible(&error.message)))
                .help("its administrator corrects the file; `muse validate --organisation FILE` checks one")
        };
        let policy = OrganisationPolicy::read_file(path).map_err(add_context)?;
        let mut cloud_bases = Vec::new();
        for (kind_name, rules) in &policy.kinds {
            let sample = validate_kind_rules(catalog, kind_name, rules).map_err(add_context)?;
            if !sample.self_hosted && !(rules.deny.is_empty() && rules.ask.is_empty()) {
                cloud_bases.extend(sample.routes.into_iter().map(|route| (kind_name.clone(), route.base)));
            }
        }
        Ok(Self { path: path.to_owned(), name, policy, cloud_bases })
    }

    /// `is_loopback` says whether connections to an origin stay on this machine.
    pub fn restrict_connector(&self, connector: &mut Connector, is_loopback: &dyn Fn(&Origin) -> bool) {
        // An integration with a `url` of its own only reads, and its kind is an implementation detail.
        let has_kind = !connector.private || connector.service != connector.name;
        let prohibition = self.find_ceiling_violation(connector, is_loopback);
        let prohibition = prohibition.or_else(|| self.find_kind_evasion(connector).filter(|_| has_kind));
        let rules = self.policy.kinds.get(&*connector.kind.name).filter(|_| has_kind);
        if rules.is_some() || prohibition.is_some() {
            let table = rules.map(to_connector_table).unwrap_or_default();
            let rules = ConnectorPolicy::new(&table, &Policy::default(), &connector.kind, &connector.routes);
            connector.policy.add_layer(LayerPolicy { prohibition, ..LayerPolicy::new(self.name.clone(), rules) });
        }
    }

    fn find_ceiling_violation(&self, connector: &Connector, is_loopback: &dyn Fn(&Origin) -> bool) -> Option<String> {
        let ceiling = self.policy.egress.as_ref().filter(|_| connector.self_hosted)?;
        let kind = &connector.kind;
        if kind.is_user_defined() && !(kind.downloads.is_empty() && kind.linked_hosts.is_empty()) {
            return Some(format!("a kind file can't add `downloads` or `linked_hosts` to the hosts of {}", self.name));
        }
        let is_listed = |origin: &Origin| ceiling.connectors.iter().any(|it| it.matches(&origin.host, origin.port));
        let mut origins = connector.routes.iter().map(|route| route.base.origin());
        let origin = origins.find(|origin| !is_listed(origin) && !is_loopback(origin))?;
        Some(format!("{} is not in `[egress] connectors` of {}", origin.authority(), self.name))
    }

    /// Under another kind or path prefix, the same requests would have names that the kind's rules don't match.
    fn find_kind_evasion(&self, connector: &Connector) -> Option<String> {
        let is_cloud_base = |url: &Url| {
            let is_same = |base: &Url| base.origin() == url.origin() && base.prefix() == url.prefix();
            self.cloud_bases.iter().any(|(kind_name, base)| *kind_name == connector.kind.name && is_same(base))
        };
        let bases = connector.routes.iter().map(|route| &route.base);
        let (kind_name, base) = bases.filter(|url| connector.self_hosted && !is_cloud_base(url)).find_map(|url| {
            self.cloud_bases.iter().find(|(_, base)| url.below(base).is_some() || base.below(url).is_some())
        })?;
        Some(format!("{} has rules for {base}, which need `kind = \"{kind_name}\"` and no `base_url`", self.name))
    }
}

fn to_connector_table(rules: &KindRules) -> ConnectorConfig {
    ConnectorConfig { deny: rules.deny.clone(), ask: rules.ask.clone(), ..ConnectorConfig::default() }
}

/// Returns the connector of that kind on which the rules were checked.
fn validate_kind_rules(catalog: &Catalog, kind_name: &str, rules: &KindRules) -> Result<Connector> {
    if catalog.get_kind(kind_name).is_none() {
        let hint = closest(kind_name, catalog.list_kind_names()).map(|kind| format!("; did you mean `{kind}`?"));
        return Err(Error::usage(format!("kinds.{kind_name}: unknown kind{}", hint.unwrap_or_default())));
    }
    let resolve_table = |table| resolve_connector(catalog, kind_name, &table, &Policy::default());
    // A kind without hosts of its own is checked with a placeholder, and as if it had a GraphQL endpoint.
    let sample = resolve_table(ConnectorConfig::default()).or_else(|_| {
        let (base_url, graphql) = ("https://example.invalid".parse().ok(), Some("/graphql".into()));
        resolve_table(ConnectorConfig { base_url, graphql, ..ConnectorConfig::default() })
    })?;
    for rule in rules.deny.iter().chain(&rules.ask) {
        if let Some(problem) = sample.create_rule_checker().find_rule_problem(rule, RuleUsage::AskOrDeny) {
            return Err(Error::usage(format!("kinds.{kind_name}: `{rule}` can't match: {problem}")));
        }
    }
    Ok(sample)
}
