//! Finds the connector, download host or egress rule that a URL belongs to.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use http::Method;

use crate::config::{Egress, EgressRule};
use crate::connector::{Connector, Route};
use crate::url::{Host, HostPattern, Origin, Url, loose_path, strip_authority};

/// Everywhere that requests may go.
pub struct Routes {
    pub connectors: Vec<Connector>,
    /// Indices of a connector and one of its routes, the longest prefix first.
    by_origin: HashMap<Origin, Vec<(usize, usize)>>,
    /// The same for routes with host patterns, which are not in `by_origin`.
    by_pattern: Vec<(usize, usize)>,
    by_name: HashMap<String, usize>,
    downloads: Vec<(usize, HostPattern)>,
    egress: Egress,
}

#[derive(Clone, Copy)]
pub enum RouteMatch<'a> {
    Connector(&'a Connector, &'a Route),
    Download(&'a Connector),
    Egress(&'a EgressRule),
    /// A read that only `[egress] unknown = "ask"` covers.
    Unlisted,
}

pub enum RoutingError<'a> {
    /// Nothing covers the URL.
    Undeclared,
    /// The surrogate is this connector's, and the URL isn't.
    Elsewhere(&'a Connector),
    /// Some servers would read the path as lying below this route, and others not.
    Ambiguous(&'a Route),
}

impl Routes {
    pub fn new(connectors: Vec<Connector>, egress: Egress) -> Self {
        let mut by_origin = HashMap::<_, Vec<_>>::new();
        let (mut downloads, mut by_pattern) = (Vec::new(), Vec::new());
        for (index, connector) in connectors.iter().enumerate() {
            for (route_index, route) in connector.routes.iter().enumerate() {
                match route.has_host_patterns() {
                    true => by_pattern.push((index, route_index)),
                    false => by_origin.entry(route.base.origin().clone()).or_default().push((index, route_index)),
                }
            }
            if !connector.private {
                downloads.extend(connector.list_download_hosts().into_iter().map(|host| (index, host)));
            }
        }
        for routes in by_origin.values_mut() {
            routes.sort_by_key(|(connector, route)| Reverse(connectors[*connector].routes[*route].base.prefix().len()));
        }
        let by_name = connectors.iter().map(|connector| connector.name.clone()).zip(0..).collect();
        Self { connectors, by_origin, by_pattern, by_name, downloads, egress }
    }

    pub fn find_connector(&self, name: &str) -> Option<&Connector> {
        Some(&self.connectors[self.index_of(name)?])
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The routes on an origin, the longest prefix first.
    pub fn list_routes(&self, origin: &Origin) -> impl Iterator<Item = (&Connector, &Route)> + Clone {
        let get_route = |&(connector, route): &(usize, usize)| {
            (&self.connectors[connector], &self.connectors[connector].routes[route])
        };
        let by_pattern = self.by_pattern.iter().map(get_route).filter(|(_, route)| route.matches_host_pattern(origin));
        self.by_origin.get(origin).into_iter().flatten().map(get_route).chain(by_pattern.collect::<Vec<_>>())
    }

    /// `owner` is the connector whose surrogate the request presents.
    pub fn find_route<'a>(
        &'a self,
        method: &Method,
        url: &Url,
        owner: Option<&'a Connector>,
    ) -> Result<RouteMatch<'a>, RoutingError<'a>> {
        let is_holder = |connector: &Connector| owner.is_some_and(|owner| std::ptr::eq(owner, connector));
        // An integration's connector and the agent's never shadow each other.
        let visible = |connector: &Connector| match owner {
            Some(owner) if owner.private => is_holder(connector),
            _ => !connector.private,
        };
        // Anybody can own an S3 bucket, so without the surrogate such a host needs an egress rule like any other.
        let is_open = |connector, route: &Route| !route.has_host_patterns() || is_holder(connector);
        let routes = self
            .list_routes(url.origin())
            .filter(|&(connector, route)| visible(connector) && is_open(connector, route));
        let depth = |route: &Route| route.base.prefix().len();
        let mut covering = routes.clone().filter(|(_, route)| route.get_relative_path(url).is_some()).peekable();
        let deepest = covering.peek().map(|(_, route)| depth(route));

        let mut deeper = routes.map(|(_, route)| route).take_while(|route| Some(depth(route)) > deepest);
        if let Some(route) = deeper.find(|route| url.below(&route.base).is_none() && loosely_below(url, route)) {
            return Err(RoutingError::Ambiguous(route));
        }
        let mut equals = covering.take_while(|(_, route)| Some(depth(route)) == deepest);
        if let Some((connector, route)) = equals.find(|(connector, _)| owner.is_none() || is_holder(connector)) {
            return Ok(RouteMatch::Connector(connector, route));
        }

        let Origin { tls, host, port } = url.origin();
        let downloads = self.downloads.iter().filter(|(_, pattern)| *tls && pattern.matches(host, *port));
        let mut downloaders = downloads.map(|(connector, _)| &self.connectors[*connector]);
        let is_read = matches!(*method, Method::GET | Method::HEAD);
        if is_read && let Some(connector) = downloaders.find(|connector| owner.is_none() || is_holder(connector)) {
            return Ok(RouteMatch::Download(connector));
        }
        if let Some(owner) = owner {
            return Err(RoutingError::Elsewhere(owner));
        }
        match self.egress.find_read_rule(method.as_str(), url) {
            Some(rule) => Ok(RouteMatch::Egress(rule)),
            None if is_read && self.egress.asks_about(host) => Ok(RouteMatch::Unlisted),
            None => Err(RoutingError::Undeclared),
        }
    }

    /// The `[egress] tunnel` entry for a host and port.
    pub fn find_tunnel(&self, host: &Host, port: u16) -> Option<&HostPattern> {
        // A tunnel to a connector's own host would be a way round its rules.
        let is_connector =
            |tls| self.list_routes(&Origin { tls, host: host.clone(), port }).any(|(own, _)| !own.private);
        let tunnel = self.egress.tunnel.iter().find(|tunnel| tunnel.matches(host, port));
        tunnel.filter(|_| !is_connector(true) && !is_connector(false))
    }

    /// Whether some request to this host and port could be inspected and pass.
    pub fn inspects(&self, host: &Host, port: u16) -> bool {
        [true, false]
            .into_iter()
            .any(|tls| self.list_routes(&Origin { tls, host: host.clone(), port }).next().is_some())
            || self.inspected_patterns().any(|pattern| pattern.matches(host, port))
            // Another port may not speak HTTP, and its denial should suggest a tunnel.
            || (matches!(port, 443 | 80) && self.egress.asks_about(host))
    }

    /// Whether an agent may reach this host on any port.
    pub fn knows(&self, host: &Host) -> bool {
        self.agent_origins().any(|origin| origin.host == *host)
            || self.list_routes(&Origin { tls: true, host: host.clone(), port: 443 }).any(|(own, _)| !own.private)
            || self.inspected_patterns().chain(&self.egress.tunnel).any(|pattern| pattern.matches_host(host))
            || self.egress.asks_about(host)
    }

    /// The origins of the agent's connectors, with repeats.
    pub fn agent_origins(&self) -> impl Iterator<Item = &Origin> {
        let connectors = self.connectors.iter().filter(|connector| !connector.private);
        connectors.flat_map(|connector| &connector.routes).map(|route| route.base.origin())
    }

    /// The ports on which an agent's requests are inspected.
    pub fn ports(&self) -> BTreeSet<u16> {
        let declared = self.inspected_patterns().filter_map(|pattern| pattern.port);
        self.agent_origins().map(|origin| origin.port).chain(declared).chain([443, 80]).collect()
    }

    fn inspected_patterns(&self) -> impl Iterator<Item = &HostPattern> {
        self.egress.read.iter().map(|rule| &rule.host).chain(self.downloads.iter().map(|(_, host)| host))
    }
}

fn loosely_below(url: &Url, route: &Route) -> bool {
    let prefix = loose_path(route.base.path());
    [Some(url.path()), strip_authority(url.path())].into_iter().flatten().map(loose_path).any(|path| {
        let split = path.split_at_checked(prefix.len());
        split.is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(&prefix) && (rest.is_empty() || rest.starts_with('/'))
        })
    })
}
