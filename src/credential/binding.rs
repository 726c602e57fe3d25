//! Everything that decides who receives a credential.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use super::Scheme;
use crate::secret::sha256_hex;
use crate::url::{Authority, Url};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Destination {
    #[serde(rename = "places")]
    routes: Vec<BoundRoute>,
    /// The built-in kind whose own hosts these are. A later catalog may know more of them.
    #[serde(rename = "cloud")]
    cloud_kind: Option<String>,
    /// Where a refresh token or a client's secret goes.
    token_urls: Vec<Url>,
    /// The part of `[network] resolve` that names these hosts.
    resolve: BTreeMap<Authority, SocketAddr>,
    ca_digest: Option<String>,
    allow_http: bool,
    /// The binding id of the identity that a private key mints tokens for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    minting_id: Option<String>,
    /// Domains below which the routes have further hosts, one for each region or bucket.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    domains: Vec<String>,
}

/// An origin and path prefix, and the scheme with which the credential is sent there.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BoundRoute {
    base: Url,
    #[serde(rename = "carrier")]
    binding_id: BindingId,
    /// Only for display. A route that was deserialized has none.
    #[serde(skip)]
    scheme: Option<Scheme>,
}

/// The value of [`Scheme::get_binding_id`]. It is only compared, so it has no `Display`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
struct BindingId(String);

impl Destination {
    pub fn new(routes: Vec<BoundRoute>, cloud_kind: Option<String>, token_urls: Vec<Url>, allow_http: bool) -> Self {
        Self { routes, cloud_kind, token_urls, allow_http, ..Self::default() }
    }

    pub fn bind_minting(self, minting_id: Option<String>) -> Self {
        Self { minting_id, ..self }
    }

    /// Call it before [`Self::bind_network`].
    pub fn bind_domains(self, domains: &[&str]) -> Self {
        Self { domains: domains.iter().map(|domain| format!(".{domain}")).collect(), ..self }
    }

    /// Adds the parts of `[network]` that affect this destination's hosts.
    pub fn bind_network(mut self, resolve: &BTreeMap<Authority, SocketAddr>, ca_pem: Option<&str>) -> Self {
        self.resolve = self.select_resolve_entries(resolve);
        if self.list_urls().any(|url| url.origin().tls) {
            self.ca_digest = ca_pem.map(|pem| sha256_hex(pem.as_bytes()));
        }
        self
    }

    /// Whether a credential bound here may go to `requested`.
    pub fn covers_destination(&self, requested: &Self) -> bool {
        self.list_additions(requested).is_empty()
    }

    /// What `requested` adds to this destination, in words.
    pub fn list_additions(&self, requested: &Self) -> Vec<String> {
        let mut gains = self.list_new_routes(requested);
        let resolved = requested.select_resolve_entries(&self.resolve);
        let rerouted = requested.resolve.iter().filter(|(host, address)| resolved.get(host) != Some(address));
        gains.extend(rerouted.map(|(host, address)| format!("{host} at the address {address}")));
        let released = resolved.keys().filter(|host| !requested.resolve.contains_key(host));
        gains.extend(released.map(|host| format!("{host} wherever DNS says it is")));
        if requested.ca_digest.is_some() && requested.ca_digest != self.ca_digest {
            gains.push("any server that the new `ca_file` vouches for".into());
        }
        if requested.allow_http && !self.allow_http {
            gains.push("plain HTTP".into());
        }
        gains
    }

    /// The origins, prefixes, schemes and token endpoints of `requested` that aren't among these, in words.
    pub fn list_new_routes(&self, requested: &Self) -> Vec<String> {
        let new = requested.routes.iter().filter(|route| !route.is_covered_by(&self.routes));
        let endpoints = requested.token_urls.iter().filter(|url| !self.token_urls.contains(url));
        let endpoints = endpoints.map(|url| format!("the token endpoint {url}"));
        let identity = (requested.minting_id != self.minting_id).then(|| match &requested.minting_id {
            Some(minting_id) => format!("the same hosts as {minting_id}"),
            None => "the same hosts without minting tokens".to_owned(),
        });
        new.map(BoundRoute::to_string).chain(endpoints).chain(identity).collect()
    }

    pub fn includes_route(&self, route: &BoundRoute) -> bool {
        route.is_covered_by(&self.routes)
    }

    /// This destination, without the routes that `bound` lacks.
    pub fn intersect_routes(self, bound: &Self) -> Self {
        self.retain_routes(|route| bound.includes_route(route))
    }

    /// This destination, without the routes that its kind has gained in the catalog since `earlier` was stored.
    ///
    /// `list_cloud_routes` returns the current routes of the kind that it is given.
    pub fn exclude_new_cloud_routes(
        self,
        earlier: &Self,
        list_cloud_routes: impl FnOnce(&str) -> Vec<BoundRoute>,
    ) -> Self {
        let has_changed = self.cloud_kind == earlier.cloud_kind && self.routes != earlier.routes;
        let cloud_routes =
            earlier.cloud_kind.as_deref().filter(|_| has_changed).map(list_cloud_routes).unwrap_or_default();
        self.retain_routes(|route| earlier.includes_route(route) || !route.is_covered_by(&cloud_routes))
    }

    /// If no route would remain, all do, since every binding would cover an empty destination.
    fn retain_routes(mut self, is_kept: impl Fn(&BoundRoute) -> bool) -> Self {
        if self.routes.iter().any(&is_kept) {
            self.routes.retain(is_kept);
            self.resolve = self.select_resolve_entries(&self.resolve);
        }
        self
    }

    fn list_urls(&self) -> impl Iterator<Item = &Url> {
        self.routes.iter().map(|route| &route.base).chain(&self.token_urls)
    }

    fn select_resolve_entries(&self, resolve: &BTreeMap<Authority, SocketAddr>) -> BTreeMap<Authority, SocketAddr> {
        let own = resolve.iter().filter(|(name, _)| {
            self.list_urls().any(|url| url.origin().host == name.host)
                || self.domains.iter().any(|domain| name.host.to_string().ends_with(domain))
        });
        own.map(|(name, address)| (name.clone(), *address)).collect()
    }
}

impl BoundRoute {
    pub fn new(base: &Url, scheme: &Scheme) -> Self {
        Self { base: base.clone(), binding_id: BindingId(scheme.get_binding_id()), scheme: Some(scheme.clone()) }
    }

    fn is_covered_by(&self, routes: &[Self]) -> bool {
        routes.iter().any(|route| self.base.below(&route.base).is_some() && route.binding_id == self.binding_id)
    }
}

impl PartialEq for BoundRoute {
    fn eq(&self, other: &Self) -> bool {
        let Self { base, binding_id, scheme: _ } = self;
        *base == other.base && *binding_id == other.binding_id
    }
}

impl Display for BoundRoute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.base)?;
        self.scheme.iter().try_for_each(|scheme| write!(f, " {}", scheme.describe_placement()))
    }
}

/// Each origin once, with its prefix if it has only one.
impl Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown: Vec<String> = Vec::new();
        for url in self.list_urls() {
            let origin = url.origin();
            let alone = self.list_urls().filter(|other| other.origin() == origin).count() == 1;
            let mut text = format!("{origin}{}", if alone { url.prefix() } else { "" });
            if let Some((_, address)) = self.resolve.iter().find(|(name, _)| name.host == origin.host) {
                text = format!("{text} (at {address})");
            }
            if !shown.contains(&text) {
                shown.push(text);
            }
        }
        f.write_str(&if shown.is_empty() { "no host".to_owned() } else { shown.join(", ") })?;
        self.minting_id.iter().try_for_each(|minting_id| write!(f, " as {minting_id}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STORED: &str = r#"{"places":[{"base":"https://api.example.com/v1","carrier":"as a bearer token"}],"cloud":"example","token_urls":[],"resolve":{},"ca_digest":null,"allow_http":false}"#;

    fn create_routes(bases: &[&str], scheme: &Scheme) -> Vec<BoundRoute> {
        bases.iter().map(|base| BoundRoute::new(&base.parse().unwrap(), scheme)).collect()
    }

    fn create_destination(bases: &[&str], scheme: &Scheme) -> Destination {
        Destination::new(create_routes(bases, scheme), Some("example".into()), Vec::new(), false)
    }

    #[test]
    fn the_stored_form_round_trips() {
        let destination = create_destination(&["https://api.example.com/v1"], &Scheme::Bearer);
        assert_eq!(serde_json::to_string(&destination).unwrap(), STORED);
        assert_eq!(serde_json::from_str::<Destination>(STORED).unwrap(), destination);
    }

    #[test]
    fn a_longer_prefix_is_covered_and_another_scheme_is_not() {
        let stored: Destination = serde_json::from_str(STORED).unwrap();
        assert!(stored.covers_destination(&create_destination(&["https://api.example.com/v1/items"], &Scheme::Bearer)));
        let basic = create_destination(&["https://api.example.com/v1"], &Scheme::Basic { username: None });
        assert_eq!(stored.list_additions(&basic), ["https://api.example.com/v1 by HTTP Basic"]);
    }

    #[test]
    fn a_route_that_only_the_catalog_added_is_excluded() {
        let stored: Destination = serde_json::from_str(STORED).unwrap();
        let bases = ["https://api.example.com/v1", "https://uploads.example.com"];
        let current = create_destination(&bases, &Scheme::Bearer);
        assert_eq!(current.exclude_new_cloud_routes(&stored, |_| create_routes(&bases, &Scheme::Bearer)), stored);
    }
}
