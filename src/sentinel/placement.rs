//! Surrogates and other credentials in a URL, for a connector with `query_parameter` or `path_template`.

use http::HeaderValue;
use http::header::AUTHORIZATION;

use super::denial::Denial;
use super::snapshot::PolicySnapshot;
use crate::connector::Connector;
use crate::credential::Scheme;
use crate::protocol::Head;

/// Moves a surrogate from its connector's declared position to the header where routing looks for it.
///
/// Rules, approvals and the audit log then see the URL without that position.
pub(super) fn move_surrogate_to_header(snapshot: &PolicySnapshot, head: &mut Head) {
    let found = snapshot.routes.list_routes(head.url.origin()).find_map(|(connector, _)| {
        let (value, remainder) = connector.scheme.split_url(&head.url)?;
        snapshot.find_surrogate_owner(&value).filter(|owner| std::ptr::eq(*owner, connector))?;
        Some((HeaderValue::try_from(format!("Bearer {value}")).ok()?, remainder))
    });
    if let Some((bearer, remainder)) = found {
        head.headers.insert(AUTHORIZATION, bearer);
        head.url = remainder;
    }
}

/// Removes what the caller put in the credential's position. Without a surrogate, that is somebody else's credential.
pub(super) fn strip_url_credential(head: &mut Head, connector: &Connector, has_surrogate: bool) -> Result<(), Denial> {
    match &connector.scheme {
        // Servers differ on which spellings of a path hold a credential, so no path passes without the surrogate.
        Scheme::Path(_) if !has_surrogate && connector.find_route(&head.url).is_some() => Err(Denial::from_policy(
            format!("it doesn't have the surrogate of {} {}", connector.name, connector.scheme.describe_placement()),
        )),
        Scheme::Query(parameter) => {
            let is_credential =
                |name: &str| name.split('[').next().unwrap_or(name).trim().eq_ignore_ascii_case(parameter);
            if !has_surrogate && head.url.fields().any(|(name, value)| is_credential(&name) && !value.is_empty()) {
                return Err(Denial::from_foreign_credential(parameter));
            }
            head.url.remove_fields(is_credential);
            // Older servers also split a query at semicolons.
            let parts = head.url.query().unwrap_or_default().split(';');
            match parts.flat_map(|part| form_urlencoded::parse(part.as_bytes())).any(|(name, _)| is_credential(&name)) {
                true => Err(Denial::from_foreign_credential(parameter)),
                false => Ok(()),
            }
        }
        _ => Ok(()),
    }
}
