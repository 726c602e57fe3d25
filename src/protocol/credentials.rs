//! Finds and removes the credentials in a request's body.

use super::classify::get_body_limit;
use super::content::parse_fields;
use super::format::Format;
use super::inspector::{CredentialLocation, StripResult, SurrogateTest};
use super::json::parse_json_members;
use super::multipart;
use super::overrides::carries_query_in_body;
use super::registry::get_inspector;
use super::request::{Body, MAX_BODY, Request};
use super::response_secrets::{check_aliases, has_secret_fields};
use super::violation::Violation;

/// How much of the body [`strip_credentials`] needs.
pub fn get_strip_limit(request: &Request) -> usize {
    match get_inspector(request).get_strip_limit(request) {
        _ if has_token_field(request) => MAX_BODY,
        limit if has_secret_fields(request) => limit.max(get_body_limit(request)),
        limit => limit,
    }
}

/// The body prefix without the caller's credentials, or `None` if it is unchanged.
pub fn strip_credentials(request: &Request, body: Body, has_surrogate: bool, is_own: SurrogateTest) -> StripResult {
    if has_secret_fields(request) {
        check_aliases(request, body)?;
    }
    let mut stripped = get_inspector(request).strip_credentials(request, body, is_own)?;
    if has_token_field(request) {
        for name in &request.connector.kind.credential_fields {
            let body = Body { bytes: stripped.as_deref().unwrap_or(body.bytes), ..body };
            stripped = strip_token_field(request, body, name, has_surrogate)?.or(stripped);
        }
    }
    Ok(stripped)
}

/// Whether the service also takes the credential as a field of this body, as Slack does with `token`.
fn has_token_field(request: &Request) -> bool {
    let inspector = get_inspector(request);
    inspector.get_credential_location() == CredentialLocation::Anywhere
        || (!inspector.has_nested_calls() && carries_query_in_body(request))
}

/// The service might prefer the field to the header, and then act on an attacker's account.
fn strip_token_field(request: &Request, body: Body, name: &str, has_surrogate: bool) -> StripResult {
    let found = parse_fields(request, body);
    if !found.may_contain(name) {
        return Ok(None);
    }
    if !has_surrogate && found.get(name).is_some_and(|token| !token.is_empty()) {
        return Err(Violation::ForeignCredential(name.to_owned()));
    }
    let stripped = remove_field(name, Format::of(request.headers), body);
    match stripped.filter(|bytes| !parse_fields(request, Body::whole(bytes)).may_contain(name)) {
        Some(bytes) => Ok(Some(bytes)),
        None => Err(Violation::HiddenField(name.to_owned())),
    }
}

/// The body without one field. The others keep their bytes.
fn remove_field(field_name: &str, format: Format, body: Body) -> Option<Vec<u8>> {
    let bytes = body.complete.then_some(body.bytes)?;
    if let Some(members) = parse_json_members(bytes) {
        let kept = members.into_iter().filter(|(name, _)| name != field_name);
        let kept: Vec<_> = kept.map(|(name, value)| format!("{}:{value}", serde_json::Value::from(name))).collect();
        return Some(format!("{{{}}}", kept.join(",")).into_bytes());
    }
    match format {
        Format::Form => {
            let is_kept = |field: &&[u8]| form_urlencoded::parse(field).all(|(name, _)| name != field_name);
            Some(bytes.split(|byte| *byte == b'&').filter(is_kept).collect::<Vec<_>>().join(&b'&'))
        }
        Format::Multipart { boundary } => {
            let parts = multipart::parts(bytes, &boundary)?.into_iter();
            let named = parts.filter(|part| part.disposition().is_some_and(|(name, _)| name == field_name));
            Some(multipart::without(bytes, named.map(|part| part.span)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::tests::{FORM, with_request};

    fn strip_form(body: &str, has_surrogate: bool) -> StripResult {
        let head = format!("POST https://slack.com/api/chat.postMessage\n{FORM}");
        let body = Body::whole(body.as_bytes());
        with_request("slack", &head, b"", |request, _| strip_credentials(request, body, has_surrogate, &|_, _| false))
    }

    #[test]
    fn a_token_field_is_removed_and_other_fields_keep_their_bytes() {
        assert_eq!(strip_form("text=a%20b&token=x&channel=C1", true), Ok(Some(b"text=a%20b&channel=C1".to_vec())));
        assert_eq!(strip_form("text=a", true), Ok(None));
    }

    #[test]
    fn a_token_field_that_is_foreign_or_cannot_be_removed_is_reported() {
        assert_eq!(strip_form("token=x", false), Err(Violation::ForeignCredential("token".into())));
        assert_eq!(strip_form("text=a;token=x", true), Err(Violation::HiddenField("token".into())));
    }
}
