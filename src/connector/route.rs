//! One base URL of a connector.

use std::sync::Arc;

use super::aws::{AwsEndpoint, list_endpoints};
use super::tenant::Tenant;
use crate::catalog::{Api, Kind, Protocol, RouteCredential};
use crate::config::ConnectorConfig;
use crate::credential::Scheme;
use crate::pattern::{Fields, Pattern, Subject};
use crate::url::{Origin, Url};

#[derive(Debug, Clone)]
pub struct Route {
    /// An origin and a path prefix. Patterns are relative to it.
    pub base: Url,
    /// Replaces the connector's scheme here, as Basic does for git.
    pub scheme: Option<Scheme>,
    /// The kind's entry for this route.
    pub api: Arc<Api>,
    /// Set on the routes of kind `aws`.
    pub aws: Option<Arc<AwsEndpoint>>,
}

impl Route {
    pub(super) fn resolve_all(kind: &Kind, table: &ConnectorConfig) -> Vec<Self> {
        let Some(api) = kind.routes.iter().find(|api| api.protocol == Protocol::Aws) else {
            let is_used = |api: &&Arc<Api>| table.agent_login || api.credential != RouteCredential::AgentLogin;
            let apis = kind.routes.iter().filter(is_used);
            return apis
                .filter_map(|api| {
                    let route = Self::resolve_api(kind, api, table.base_url.as_ref())?;
                    let username = api.account_username.clone().filter(|_| table.username.is_some());
                    Some(if username.is_some() {
                        Self { scheme: Some(Scheme::Basic { username }), ..route }
                    } else {
                        route
                    })
                })
                .collect();
        };
        let create_route =
            |(base, endpoint)| Self { base, scheme: None, api: api.clone(), aws: Some(Arc::new(endpoint)) };
        list_endpoints(table).into_iter().map(create_route).collect()
    }

    /// `None` if `api` doesn't exist on the server `base_url`, or without one in the vendor's cloud.
    pub(super) fn resolve_api(kind: &Kind, api: &Arc<Api>, base_url: Option<&Url>) -> Option<Self> {
        let base = match base_url {
            None => api.url.clone()?,
            Some(base) if let Some(tenant) = Tenant::from_base_url(kind, base) => tenant.map_url(api.url.as_ref()?)?,
            Some(base) => {
                let path = format!("{}{}", get_server_root(base, kind), api.self_hosted.as_ref()?);
                Url::new(base.origin().clone(), &path).ok()?
            }
        };
        let scheme = api.username.is_some().then(|| Scheme::Basic { username: api.username.clone() });
        Some(Self { base, scheme, api: api.clone(), aws: None })
    }

    /// Whether the route has other hosts than that of `base`: one for each AWS region and S3 bucket.
    pub fn has_host_patterns(&self) -> bool {
        self.aws.as_ref().is_some_and(|endpoint| endpoint.is_cloud)
    }

    pub fn matches_host_pattern(&self, origin: &Origin) -> bool {
        self.aws.as_ref().is_some_and(|endpoint| endpoint.covers_origin(origin))
    }

    /// The path of `url` below this route, if it belongs here.
    pub fn get_relative_path<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let path = url.below(&self.base).or_else(|| self.matches_host_pattern(url.origin()).then(|| url.path()))?;
        let listed = |only: &Pattern| only.matches_all_forms(&Subject::new("*", path, None, &Fields::default()));
        (self.api.only.is_empty() || self.api.only.iter().any(listed)).then_some(path)
    }
}

/// People give a server's URL with or without the API's own prefix, such as `/api/v3`.
pub(super) fn get_server_root<'a>(base: &'a Url, kind: &Kind) -> &'a str {
    let own_prefix = kind.routes[0].self_hosted.as_deref().unwrap_or_default();
    base.prefix().strip_suffix(own_prefix).unwrap_or(base.prefix())
}
