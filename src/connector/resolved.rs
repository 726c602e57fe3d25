//! A connector as the boundary uses it: the user's table joined with its kind.

use std::sync::Arc;

use super::rule_check::RuleChecker;
use super::tenant::Tenant;
use super::{ConnectorPolicy, Route};
use crate::catalog::{Class, Kind, Protocol};
use crate::config::{OAuthConfig, Rate};
use crate::credential::token_source::Minting;
use crate::credential::{BoundRoute, Scheme};
use crate::error::Result;
use crate::pattern::Pattern;
use crate::url::{HostPattern, Invalid, Origin, Url};

#[derive(Debug, Clone)]
pub struct Connector {
    pub name: String,
    pub kind: Arc<Kind>,
    /// The name of its credential in the vault.
    pub service: String,
    /// Everywhere that its credential may go. The first is the base of `muse run`.
    pub routes: Vec<Route>,
    /// The user named the host, so it may resolve to a private address.
    pub self_hosted: bool,
    pub allow_http: bool,
    pub scheme: Scheme,
    pub oauth: Option<OAuthConfig>,
    /// What it requests if its credential is a private key.
    pub minting: Option<Minting>,
    pub env: Vec<String>,
    pub policy: ConnectorPolicy,
    pub rate_limit: Option<Rate>,
    /// Its responses count as low-trust input.
    pub is_low_trust: bool,
    /// Belongs to an integration: an agent never gets its surrogate.
    pub private: bool,
}

impl Connector {
    /// The route with the longest prefix that `url` belongs to, and the path below it.
    pub fn find_route<'a>(&self, url: &'a Url) -> Option<(&Route, &'a str)> {
        let candidates = self.routes.iter().filter_map(|route| Some((route, route.get_relative_path(url)?)));
        candidates.max_by_key(|(route, _)| route.base.prefix().len())
    }

    /// The URL that a user means by `target`: below the first route, unless it already starts with a route's prefix.
    pub fn resolve_target(&self, target: &str) -> Result<Url, Invalid> {
        let base = &self.routes[0].base;
        let whole = Url::new(base.origin().clone(), target)?;
        let is_prefixed = self.kind.name != "http"
            && self.find_route(&whole).is_some_and(|(route, _)| !route.base.prefix().is_empty());
        if is_prefixed { Ok(whole) } else { base.append(target) }
    }

    /// How `token` travels on `route`. A surrogate starts like its token, so the answer is the same for both.
    pub fn select_scheme<'a>(&'a self, route: &'a Route, token: &str) -> &'a Scheme {
        let is_bearer = self.kind.bearer_tokens.as_ref().is_some_and(|tokens| token.starts_with(&tokens.prefix));
        route.scheme.as_ref().unwrap_or(if is_bearer { &Scheme::Bearer } else { &self.scheme })
    }

    /// The first route's URL, if this connector's `base_url` were `server`.
    pub fn resolve_base_url(&self, server: &Url) -> Option<Url> {
        self.kind
            .routes
            .iter()
            .find_map(|api| Route::resolve_api(&self.kind, api, Some(server)))
            .map(|route| route.base)
    }

    /// `route` as a binding stores it.
    pub fn bind_route(&self, route: &Route) -> BoundRoute {
        // An AWS service is bound in every region, so `region` is no part of it.
        let service = route.aws.as_ref().filter(|endpoint| endpoint.is_cloud).map(|endpoint| endpoint.services[0].name);
        let service_url = service.and_then(|name| format!("https://{name}.amazonaws.com").parse::<Url>().ok());
        BoundRoute::new(service_url.as_ref().unwrap_or(&route.base), route.scheme.as_ref().unwrap_or(&self.scheme))
    }

    /// Fails if no request can match a grant's `pattern`. `class` is the one that the grant is limited to.
    pub fn validate_grant(&self, pattern: &Pattern, class: Option<Class>) -> Result<()> {
        self.create_rule_checker().validate_grant(pattern, class)
    }

    pub(super) fn create_rule_checker(&self) -> RuleChecker<'_> {
        RuleChecker {
            name: &self.name,
            kind: &self.kind,
            routes: &self.routes,
            scheme: &self.scheme,
            policy: &self.policy,
        }
    }

    /// The hosts that are reached read-only and without the credential.
    pub fn list_download_hosts(&self) -> Vec<HostPattern> {
        match self.self_hosted {
            true => {
                Vec::from_iter(Tenant::from_base_url(&self.kind, &self.routes[0].base).map(Tenant::into_download_hosts))
            }
            false => self.kind.downloads.clone(),
        }
    }

    /// The name under which commands take its credential.
    pub fn get_credential_name(&self) -> &str {
        if self.private { &self.service } else { &self.name }
    }

    /// Whether `muse login` can enrol it.
    pub fn has_login(&self) -> bool {
        if self.is_mcp() {
            return self.scheme == Scheme::Bearer;
        }
        self.kind.oauth.as_ref().is_some_and(|oauth| oauth.authorize_url.is_some() || oauth.device_url.is_some())
            && !self.minting.as_ref().is_some_and(Minting::is_required)
    }

    pub fn is_mcp(&self) -> bool {
        self.routes[0].api.protocol == Protocol::Mcp
    }

    /// Whether an OAuth endpoint on `origin` is on the host that the user named, and so may have a private address.
    pub fn is_own_oauth_host(&self, origin: &Origin) -> bool {
        let own = self.routes[0].base.origin();
        let is_same_host = own.host == origin.host || (own.host.is_loopback() && origin.host.is_loopback());
        self.self_hosted && (own == origin || (self.is_mcp() && is_same_host))
    }

    /// Whether it is of use with no credential in the vault.
    pub fn works_without_credential(&self) -> bool {
        self.self_hosted && self.kind.keyless_when_self_hosted
    }
}
