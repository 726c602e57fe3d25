//! Recognizes the surrogate in a request, removes the caller's credentials, and decides whether a real one may go.

use std::borrow::Cow;

use http::header::{AUTHORIZATION, COOKIE};
use http::{HeaderName, HeaderValue};

use super::denial::Denial;
use super::placement::strip_url_credential;
use super::snapshot::PolicySnapshot;
use crate::connector::{Connector, Route, SURROGATE_SEPARATOR};
use crate::credential::decode_basic;
use crate::protocol::Head;
use crate::url::Url;
use crate::vault::format_enrol_commands;

/// Headers in which many services take a credential, whatever a connector declares.
const COMMON_HEADERS: [&str; 5] = ["x-api-key", "api-key", "x-goog-api-key", "x-auth-token", "private-token"];

/// The connector whose surrogate the request presents, if any.
pub fn find_surrogate_owner<'a>(snapshot: &'a PolicySnapshot, head: &Head) -> Result<Option<&'a Connector>, Denial> {
    let mut found: Option<&Connector> = None;
    for (name, value) in &head.headers {
        let Some(owner) = find_header_owner(snapshot, &head.url, name, value) else { continue };
        if name != AUTHORIZATION && !is_credential_header(owner, name) {
            continue;
        }
        if found.replace(owner).is_some_and(|other| !std::ptr::eq(other, owner)) {
            return Err(Denial::from_policy("it presents the surrogates of two connectors"));
        }
    }
    Ok(found)
}

/// The connector whose surrogate one header holds: bare, after a scheme such as Bearer, or inside Basic.
pub fn find_header_owner<'a>(
    snapshot: &'a PolicySnapshot,
    url: &Url,
    name: &HeaderName,
    value: &HeaderValue,
) -> Option<&'a Connector> {
    let value = value.to_str().ok()?.trim_end();
    match decode_basic(value).filter(|_| name == AUTHORIZATION) {
        Some(pair) => pair.split(':').find_map(|part| snapshot.find_surrogate_owner(part)),
        // One Google credentials file holds the surrogates of all the Google connectors.
        None if value.contains(SURROGATE_SEPARATOR) => {
            let owners = value.rsplit(SURROGATE_SEPARATOR).filter_map(|part| snapshot.find_surrogate_owner(part));
            owners.max_by_key(|owner| owner.find_route(url).map(|(route, _)| route.base.prefix().len()))
        }
        None => snapshot.find_surrogate_owner(value),
    }
}

/// Removes every credential that the caller supplied. Without a surrogate, any credential is somebody else's.
pub fn strip_headers_and_query(
    head: &mut Head,
    connector: Option<&Connector>,
    has_surrogate: bool,
) -> Result<(), Denial> {
    let carries =
        |name: &HeaderName| name == AUTHORIZATION || connector.is_some_and(|own| is_credential_header(own, name));
    let fields = connector.map_or(&[][..], |connector| &connector.kind.credential_fields);
    let is_field = |name: &str| fields.iter().any(|field| field.eq_ignore_ascii_case(name));
    if !has_surrogate {
        let is_credential = |name: &HeaderName| carries(name) || COMMON_HEADERS.contains(&name.as_str());
        let header = head.headers.iter().find(|(name, value)| is_credential(name) && !is_blank(value));
        let field = || head.url.fields().find(|(name, value)| is_field(name) && !value.is_empty());
        if let Some(location) = header.map(|(name, _)| Cow::from(name.as_str())).or_else(|| Some(field()?.0)) {
            return Err(Denial::from_foreign_credential(&location));
        }
    }
    head.headers.remove(AUTHORIZATION);
    if let Some(connector) = connector {
        connector.scheme.take_surrogate(&mut head.headers);
        strip_url_credential(head, connector, has_surrogate)?;
    }
    while let Some(name) = head.headers.keys().find(|name| carries(name)).cloned() {
        head.headers.remove(name);
    }
    // A cookie can be an attacker's login, and API clients don't need their own.
    head.headers.remove(COOKIE);
    if !fields.is_empty() {
        head.url.remove_fields(is_field);
    }
    Ok(())
}

/// What a client with an empty token sends: nothing, or a scheme alone.
fn is_blank(value: &HeaderValue) -> bool {
    ["", "bearer", "token"].iter().any(|blank| value.as_bytes().trim_ascii().eq_ignore_ascii_case(blank.as_bytes()))
}

fn is_credential_header(connector: &Connector, name: &HeaderName) -> bool {
    connector.scheme.uses_header(name)
        || connector.kind.credential_headers.iter().any(|own| own.eq_ignore_ascii_case(name.as_str()))
}

/// Denies a route on which the connector's credential would be sent unencrypted.
pub fn check_encryption(snapshot: &PolicySnapshot, connector: &Connector, route: &Route) -> Result<(), Denial> {
    if snapshot.is_confidential(connector, route.base.origin()) || snapshot.get_credential(connector).is_none() {
        return Ok(());
    }
    let help = format!("give {} an https:// URL, or set `allow_http = true` on it", connector.name);
    Err(Denial::from_policy("the credential would cross the network in the clear").help(help))
}

/// Whether there is a credential to inject. Having none is an error, unless the service needs none.
pub fn is_enrolled(snapshot: &PolicySnapshot, connector: &Connector) -> Result<bool, Denial> {
    if snapshot.get_credential(connector).is_some() {
        return Ok(true);
    }
    let table = snapshot.applied.config.connectors.get(&connector.name);
    if let Some(account) = table.and_then(|table| table.get_account_name()) {
        if connector.works_without_credential() && snapshot.applied.layers.is_account(&connector.service) {
            return Ok(false);
        }
        let reason = format!("user:{account} is not enrolled, or has changed since {} was applied", connector.name);
        return Err(Denial::from_missing_credential(reason).help("the user runs `muse apply`, which says what to do"));
    }
    let declares_one = table.is_some_and(|table| table.credential.is_some());
    let is_own_slot = connector.private && connector.service == connector.name;
    let is_keyless = is_own_slot
        || ((connector.works_without_credential() || connector.kind.name == "http")
            && connector.oauth.is_none()
            && !declares_one);
    if is_keyless { Ok(false) } else { Err(deny_unenrolled(connector)) }
}

pub fn deny_unenrolled(connector: &Connector) -> Denial {
    let name = connector.get_credential_name();
    Denial::from_missing_credential(format!("{name} is not enrolled"))
        .help(format!("the user runs {}", format_enrol_commands(name, Some(connector))))
}
