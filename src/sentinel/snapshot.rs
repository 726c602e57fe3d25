//! The applied state, compiled once for all the requests that it governs.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use super::routing::Routes;
use super::surrogates::Surrogates;
use crate::connector::{Connector, Route};
use crate::credential::Credential;
use crate::error::Result;
use crate::secret::{Scrubber, Secret};
use crate::url::{Authority, Origin};
use crate::vault::AppliedState;

/// How many rotated-out secrets a session goes on scrubbing. They often stay valid for a while.
const MAX_RETIRED: usize = 64;

pub struct PolicySnapshot {
    pub applied: AppliedState,
    pub routes: Routes,
    /// Some route gets no credential, as after an upgrade that added a host.
    has_withheld_routes: bool,
    /// The index of the connector that each surrogate's random part belongs to.
    owners: HashMap<String, usize>,
    is_bound: Vec<OnceLock<bool>>,
    retired: Vec<Secret>,
    scrubber: OnceLock<Arc<Scrubber>>,
}

impl PolicySnapshot {
    pub fn new(applied: AppliedState, surrogates: &Surrogates, previous: Option<&Self>) -> Result<Self> {
        let routes = Routes::new(applied.resolve_connectors()?, applied.config.egress.clone());
        let owners =
            routes.connectors.iter().map(|connector| surrogates.derive_random_part(connector)).zip(0..).collect();
        let known = previous.into_iter().flat_map(|previous| previous.applied.list_secrets().chain(&previous.retired));
        let retired = known.filter(|old| !applied.list_secrets().any(|kept| kept == *old)).take(MAX_RETIRED);
        let retired = retired.cloned().collect();
        let is_bound = vec![OnceLock::new(); routes.connectors.len()];
        let has_withheld_routes =
            routes.connectors.iter().any(|it| it.routes.iter().any(|route| applied.withholds_credential(it, route)));
        Ok(Self { applied, routes, has_withheld_routes, owners, is_bound, retired, scrubber: OnceLock::new() })
    }

    pub fn get_scrubber(&self) -> &Arc<Scrubber> {
        self.scrubber.get_or_init(|| Arc::new(Scrubber::new(self.applied.list_secrets().chain(&self.retired))))
    }

    /// [`AppliedState::credential`] for the connector of this name, with its destination checked only once.
    pub(crate) fn get_credential(&self, connector: &Connector) -> Option<&Credential> {
        let index = self.routes.index_of(&connector.name)?;
        let own = &self.routes.connectors[index];
        let is_bound = *self.is_bound[index].get_or_init(|| self.applied.get_credential(own).is_some());
        // A caller may hold the connector from an earlier state, whose routes this credential isn't for.
        let is_good =
            if std::ptr::eq(own, connector) { is_bound } else { self.applied.get_credential(connector).is_some() };
        self.applied.credentials.get(&connector.service).filter(|_| is_good)
    }

    pub(crate) fn get_token(&self, connector: &Connector) -> Option<&Secret> {
        self.get_credential(connector)?.token.as_ref()
    }

    /// Whether the connector's credential was applied without `route`.
    pub(super) fn is_withheld(&self, connector: &Connector, route: &Route) -> bool {
        self.has_withheld_routes && self.applied.withholds_credential(connector, route)
    }

    /// Whether this state evaluates a request on `route` as the connector `previous`, of an earlier state, did, or by
    /// a new `allow` rule.
    pub(super) fn has_same_policy(&self, previous: &Connector, route: &Route) -> bool {
        self.routes.find_connector(&previous.name).is_some_and(|current| {
            current.policy.extends(&previous.policy) && current.routes.iter().any(|own| own.base == route.base)
        })
    }

    /// Whether a secret may go to `origin`: over TLS, over loopback, or because the user set `allow_http`.
    pub(super) fn is_confidential(&self, connector: &Connector, origin: &Origin) -> bool {
        let find_pin = || find_pinned_address(&self.applied.config.network.resolve, origin);
        origin.tls || connector.allow_http || find_pin().map_or(origin.host.is_loopback(), |pin| pin.ip().is_loopback())
    }

    /// The connector that `token` is the surrogate of.
    pub(super) fn find_surrogate_owner(&self, token: &str) -> Option<&Connector> {
        self.owners.get(Surrogates::find_random_part(token)?).map(|index| &self.routes.connectors[*index])
    }
}

/// The address that `pins`, the table `[network] resolve`, gives `origin`.
pub fn find_pinned_address(pins: &BTreeMap<Authority, SocketAddr>, origin: &Origin) -> Option<SocketAddr> {
    let get_pin = |port| pins.get(&Authority { host: origin.host.clone(), port });
    get_pin(Some(origin.port)).or_else(|| get_pin(None)).copied()
}
