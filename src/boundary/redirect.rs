//! A redirect that repeats a credential which was sent in the URL.

use http::header::LOCATION;
use http::{HeaderMap, HeaderValue};

use super::snapshot::{Snapshot, SnapshotCache};
use crate::connector::Connector;
use crate::credential::Scheme;
use crate::secret::Secret;
use crate::url::Url;

/// Puts the surrogate in place of the credential in `Location`, so that the client can follow the redirect.
///
/// Only the declared position on the connector's own routes is replaced. The scrubber masks any other occurrence.
pub fn restore_surrogate(
    snapshots: &SnapshotCache,
    snapshot: &Snapshot,
    connector: &Connector,
    request_url: &Url,
    headers: &mut HeaderMap,
) {
    let Some(location) = headers.get_mut(LOCATION) else { return };
    let rewrite_location = || {
        let scheme @ (Scheme::Query(_) | Scheme::Path(_)) = &connector.scheme else { return None };
        let (value, url) = scheme.split_url(&request_url.follow(location.to_str().ok()?).ok()?)?;
        let is_own = snapshot.get_token(connector) == Some(&Secret::new(value)) && connector.find_route(&url).is_some();
        let target = scheme.format_target(&url, &snapshots.derive_surrogate(snapshot, connector)).filter(|_| is_own)?;
        HeaderValue::try_from(format!("{}{target}", url.origin())).ok()
    };
    if let Some(rewritten) = rewrite_location() {
        *location = rewritten;
    }
}
