//! Joins the tables of a config with their kinds.

use super::minting::resolve_minting;
use super::policy::parse_graphql_path;
use super::tenant::Tenant;
use super::{Connector, ConnectorPolicy, Route};
use crate::catalog::{Catalog, Kind};
use crate::config::{Config, ConnectorConfig, Git, GitUrl, Integration, Policy, Prometheus, Trust, Verdict};
use crate::credential::{PathTemplate, Scheme};
use crate::error::{Error, Result};
use crate::secret::sha256_hex;

/// Every connector: the declared ones, then those of integrations.
pub fn resolve_connectors(catalog: &Catalog, config: &Config) -> Result<Vec<Connector>> {
    let declared = config.connectors.iter().map(|(name, table)| resolve_declared(catalog, config, name, table));
    let mut connectors = declared.collect::<Result<Vec<_>>>()?;
    let mut private = Vec::new();
    for (name, integration) in &config.integrations {
        private.extend(resolve_integration_endpoint(catalog, name, integration));
        private.extend(resolve_shared_connector(name, integration, &connectors)?);
    }
    connectors.append(&mut private);
    Ok(connectors)
}

/// Where several connectors would take a kind's environment variables, the one named after the kind keeps them.
pub(super) fn resolve_declared(
    catalog: &Catalog,
    config: &Config,
    name: &str,
    table: &ConnectorConfig,
) -> Result<Connector> {
    let mut connector = resolve_connector(catalog, name, table, &config.policy)?;
    let has_conflict = |(other_name, other): (&String, &ConnectorConfig)| {
        other_name != name && other.env.is_none() && other.get_kind_name(other_name) == connector.kind.name
    };
    if table.env.is_none() && name != connector.kind.name && config.connectors.iter().any(has_conflict) {
        connector.env = vec![derive_variable_name(name)];
    }
    Ok(connector)
}

/// Resolves `table` without regard to the other tables of its config.
pub fn resolve_connector(
    catalog: &Catalog,
    name: &str,
    table: &ConnectorConfig,
    defaults: &Policy,
) -> Result<Connector> {
    let create_error = |problem| Error::usage(format!("connector {name} has {problem}")).help("run `muse validate`");
    let kind = table.resolve_kind(catalog, name).ok_or_else(|| create_error("an unknown kind"))?;
    let routes = Route::resolve_all(&kind, table);
    let first_route = routes.first().ok_or_else(|| create_error("no `base_url` or valid `services`"))?;
    let scheme = select_scheme(table, &kind, first_route);
    let scheme = scheme.ok_or_else(|| create_error("an invalid `header` or `path_template`"))?;
    let mut policy = ConnectorPolicy::new(table, defaults, &kind, &routes);
    if let Some(path) = &table.graphql {
        policy.graphql.push(parse_graphql_path(path).map_err(|_| create_error("an invalid `graphql` path"))?);
    }
    let self_hosted = table.base_url.is_some() || kind.is_user_defined();
    let self_hosted_env = (self_hosted && Tenant::from_base_url(&kind, &first_route.base).is_none())
        .then_some(&kind.self_hosted_token_env);
    let default_env = self_hosted_env.into_iter().chain([&kind.env]).find(|env| !env.is_empty());
    let connector = Connector {
        name: name.to_owned(),
        service: derive_service_name(name, table, &kind),
        routes,
        self_hosted,
        allow_http: table.allow_http,
        scheme,
        oauth: table.oauth.clone(),
        minting: None,
        env: table.env.as_ref().or(default_env).cloned().unwrap_or_else(|| vec![derive_variable_name(name)]),
        policy,
        rate_limit: table.rate_limit,
        is_low_trust: table.trust == Some(Trust::Low),
        private: false,
        kind,
    };
    Ok(Connector { minting: resolve_minting(table, &connector), ..connector })
}

/// The table's keys replace the kind's. `None` if the header name or the path template is invalid.
fn select_scheme(table: &ConnectorConfig, kind: &Kind, route: &Route) -> Option<Scheme> {
    let placement = match (&table.header, &table.query_parameter, &table.path_template) {
        (None, None, None) => (&kind.header, &kind.query_parameter, &kind.path_template),
        declared => declared,
    };
    Some(match placement {
        _ if route.aws.is_some() => Scheme::SigV4,
        _ if table.username.is_some() || table.as_username => Scheme::Basic { username: table.username.clone() },
        (Some(header), ..) => Scheme::Header(header.parse().ok()?),
        (_, Some(name), _) => Scheme::Query(name.clone()),
        (.., Some(template)) => Scheme::Path(PathTemplate::parse(&route.base, template)?),
        _ if kind.as_username => Scheme::Basic { username: None },
        (None, None, None) => kind.authorization_prefix.clone().map_or(Scheme::Bearer, Scheme::Prefixed),
    })
}

fn derive_service_name(name: &str, table: &ConnectorConfig, kind: &Kind) -> String {
    match &table.workspace {
        _ if !kind.workspaces => name.to_owned(),
        None => kind.name.clone(),
        Some(label) => {
            let sanitize = |c: char| if matches!(c, 'a'..='z' | '0'..='9' | '_') { c } else { '-' };
            let slug: String = label.to_lowercase().chars().map(sanitize).take(40).collect();
            format!("{}-{slug}-{}", kind.name, &sha256_hex(label.as_bytes())[..16])
        }
    }
}

fn derive_variable_name(name: &str) -> String {
    let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    format!("{prefix}{}_TOKEN", name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

/// The private read-only connector of an integration that has an endpoint of its own.
fn resolve_integration_endpoint(catalog: &Catalog, name: &str, integration: &Integration) -> Option<Connector> {
    let (url, username, allow_http, read) = match integration {
        Integration::Git(git @ Git { url: GitUrl::Http(url), connector: None, .. }) => {
            let username = git.username.as_deref().unwrap_or("x-access-token");
            (url, Some(username.to_owned()), git.allow_http, "POST /git-upload-pack")
        }
        Integration::Prometheus(Prometheus { url, username, allow_http, .. }) => {
            (url, username.clone(), *allow_http, "POST /api/v1/query")
        }
        _ => return None,
    };
    let table = ConnectorConfig {
        kind: Some("http".into()),
        base_url: Some(url.clone()),
        credential: integration.get_reference().cloned(),
        username,
        allow_http,
        reads: vec![read.parse().ok()?],
        read: Some(Verdict::Allow),
        ..ConnectorConfig::default()
    };
    let connector = resolve_connector(catalog, name, &table, &Policy::default()).ok()?;
    Some(Connector { service: Integration::get_service_name(name), ..make_private(name, connector) })
}

/// The private read-only copy of the declared connector whose credential and rules `integration` shares.
pub(super) fn resolve_shared_connector(
    name: &str,
    integration: &Integration,
    declared: &[Connector],
) -> Result<Option<Connector>> {
    let Some(requested) = integration.get_connector_name() else { return Ok(None) };
    let shared = declared.iter().find(|connector| connector.name == requested).ok_or_else(|| {
        Error::usage(format!("integration {name} uses the connector {requested}, which isn't declared"))
            .help(format!("add [connectors.{requested}] to muse.toml"))
    })?;
    if let Integration::Git(Git { url: GitUrl::Http(url), .. }) = integration
        && !url.append("info/refs").is_ok_and(|first_request| shared.find_route(&first_request).is_some())
    {
        return Err(Error::usage(format!(
            "the credential of {requested} can't go to {url}, as integration {name} asks"
        ))
        .help("give the integration a `credential` of its own in place of `connector`"));
    }
    Ok(Some(make_private(name, shared.clone())))
}

fn make_private(integration_name: &str, connector: Connector) -> Connector {
    let policy = ConnectorPolicy { write: Verdict::Deny, ..connector.policy };
    Connector {
        name: Integration::get_service_name(integration_name),
        private: true,
        policy,
        env: Vec::new(),
        ..connector
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve_text(text: &str) -> Vec<Connector> {
        resolve_connectors(&Catalog::load_built_in(), &toml::from_str(text).unwrap()).unwrap()
    }

    #[test]
    fn a_second_connector_of_a_kind_gets_its_own_variable() {
        let connectors = resolve_text("[connectors.github]\n[connectors.2nd-account]\nkind = 'github'");
        assert_eq!(connectors[0].env, ["_2ND_ACCOUNT_TOKEN"]);
        assert_eq!(connectors[1].env, connectors[1].kind.env);
    }

    #[test]
    fn an_integration_shares_the_credential_and_cannot_write() {
        let integration = "[integrations.issues]\nkind = 'connector'\nconnector = 'github'\npath = '/issues'";
        let shared = resolve_text(&format!("[connectors.github]\nwrite = 'allow'\n{integration}")).remove(1);
        assert_eq!((&*shared.name, &*shared.service), ("integration:issues", "github"));
        assert_eq!((shared.private, shared.policy.write, shared.env.len()), (true, Verdict::Deny, 0));
    }
}
