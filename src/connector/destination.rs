//! Where a connector sends its credential.

use super::aws::DOMAINS as AWS_DOMAINS;
use super::{Connector, resolve_connector};
use crate::catalog::{Catalog, RouteCredential};
use crate::config::{ConnectorConfig, Network, Policy};
use crate::credential::{BoundRoute, Credential, Destination, Scheme};
use crate::url::Url;

/// `token_url` is the credential's own token endpoint. Without a `connector`, the credential is sent nowhere.
pub fn build_destination(
    connector: Option<&Connector>,
    token_url: Option<&Url>,
    network: &Network,
    ca_pem: Option<&str>,
) -> Destination {
    let Some(connector) = connector else { return Destination::default() };
    let declared_url = connector.oauth.as_ref().map(|oauth| &oauth.token_url);
    let mut token_urls: Vec<_> = declared_url.into_iter().chain(token_url).cloned().collect();
    token_urls.dedup();
    let cloud_kind = (!connector.self_hosted && !connector.private).then(|| connector.kind.name.clone());
    let is_aws_cloud = connector.scheme == Scheme::SigV4 && !connector.self_hosted;
    Destination::new(bind_routes(connector), cloud_kind, token_urls, connector.allow_http)
        .bind_domains(if is_aws_cloud { &AWS_DOMAINS } else { &[] })
        .bind_network(&network.resolve, ca_pem)
}

/// Like [`build_destination`], with the token endpoint of `credential` and the identity that it mints tokens for.
pub fn build_credential_destination(
    connector: Option<&Connector>,
    credential: &Credential,
    network: &Network,
    ca_pem: Option<&str>,
) -> Destination {
    let minting = connector.and_then(|connector| connector.minting.as_ref());
    let minting = minting.filter(|minting| minting.is_required() || credential.get_key_grant().is_some());
    build_destination(connector, credential.oauth.as_ref().map(|oauth| &oauth.token_url), network, ca_pem)
        .bind_minting(minting.map(|minting| minting.format_binding_id()))
}

/// `destination`, without the routes that `catalog` has gained since `earlier` was stored.
pub fn exclude_catalog_additions(catalog: &Catalog, destination: Destination, earlier: &Destination) -> Destination {
    destination.exclude_new_cloud_routes(earlier, |kind_name| {
        let connector = resolve_connector(catalog, kind_name, &ConnectorConfig::default(), &Policy::default());
        connector.as_ref().map(bind_routes).unwrap_or_default()
    })
}

fn bind_routes(connector: &Connector) -> Vec<BoundRoute> {
    let routes = connector.routes.iter().filter(|route| route.api.credential == RouteCredential::Stored);
    routes.map(|route| connector.bind_route(route)).collect()
}
