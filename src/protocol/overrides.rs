//! Requests that name another method than their own. A server may obey or ignore that, so both are evaluated.

use http::{HeaderMap, Method};

use super::format::Format;
use super::request::Request;
use crate::catalog::Overrides;
use crate::config::Verdict;
use crate::pattern::{Fields, Subject};
use crate::url::Url;

const OBEYED_HEADER: &str = "x-http-method-override";
const OBEYED_METHODS: [&str; 4] = ["GET", "PATCH", "PUT", "DELETE"];
const HEADERS: [&str; 3] = [OBEYED_HEADER, "x-http-method", "x-method-override"];
const FIELDS: [&str; 4] = ["_method", "$httpMethod", "_HttpMethod", "x-http-method-override"];

/// Whether the body is the query of a GET that was too long for a URL.
pub fn carries_query_in_body(request: &Request) -> bool {
    is_surely_obeyed(request) && request.headers[OBEYED_HEADER] == "GET"
}

/// The methods that the headers and the query name.
pub fn list_overriding_methods(url: &Url, headers: &HeaderMap) -> Vec<String> {
    // CGI gives a header the same name with underscores as with hyphens.
    let is_header =
        |name: &str| name.starts_with('x') && name.contains("method") && HEADERS.contains(&&*name.replace('_', "-"));
    let headers = headers.iter().filter(|(name, _)| is_header(name.as_str()));
    let headers = headers.map(|(_, value)| String::from_utf8_lossy(value.as_bytes()).into_owned());
    let query = url.query().unwrap_or_default().split(';').flat_map(|part| form_urlencoded::parse(part.as_bytes()));
    headers.chain(query.filter(|(name, _)| is_field(name)).map(|(_, value)| value.into_owned())).collect()
}

/// Rails, Laravel and their like take `_method` from the body of a POST.
pub(super) fn may_be_in_body(request: &Request) -> bool {
    carries_query_in_body(request)
        || (request.connector.kind.overrides == Overrides::Anywhere
            && request.method == Method::POST
            && Format::of(request.headers) != Format::Other)
}

/// Whether the connector allows every method on the request's path, so that its body can stream unread.
pub fn allows_every_method(request: &Request) -> bool {
    let (connector, no_fields) = (request.connector, Fields::default());
    let subject = Subject::new(request.method.as_str(), request.path, None, &no_fields);
    (connector.policy.read, connector.policy.write) == (Verdict::Allow, Verdict::Allow)
        && !connector.policy.layers.iter().any(|layer| layer.denies_by_default())
        && !carries_query_in_body(request)
        && ![&connector.policy.deny, &connector.policy.ask, &connector.policy.reads]
            .iter()
            .flat_map(|rules| rules.list_candidates(&subject))
            .any(|rule| rule.concerns(&subject))
}

pub(super) fn is_field(name: &str) -> bool {
    // PHP reads a leading dot as an underscore, ends a name at a NUL, and reads `_method[]` as an array.
    let name = name.trim_start().split(['[', '\0']).next().unwrap_or_default();
    name.eq_ignore_ascii_case(".method") || FIELDS.iter().any(|field| field.eq_ignore_ascii_case(name))
}

/// Google's own client sends a long GET this way, so there the POST is only an envelope.
pub(super) fn is_surely_obeyed(request: &Request) -> bool {
    let Request { connector, route, .. } = request;
    connector.kind.overrides == Overrides::Obeyed
        && !connector.self_hosted
        && !route.api.accepts_uploads()
        && request.method == Method::POST
        && request.headers.get(OBEYED_HEADER).is_some_and(|method| OBEYED_METHODS.iter().any(|known| method == known))
        && !request.matches_any_pattern(&connector.kind.actions)
}

pub fn overrides_method(url: &Url, headers: &HeaderMap) -> bool {
    !list_overriding_methods(url, headers).is_empty()
}
