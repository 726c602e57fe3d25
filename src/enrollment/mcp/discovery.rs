//! Finds the authorization server of an MCP endpoint (RFC 9728) and its metadata (RFC 8414).

use http::header::{LOCATION, WWW_AUTHENTICATE};
use http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::client::build_initialize_request;
use crate::boundary::Running;
use crate::boundary::oauth::send_discovery_request;
use crate::connector::Connector;
use crate::error::{Error, Result};
use crate::text::clip;
use crate::url::Url;

const MAX_REDIRECTS: usize = 3;

pub(super) struct Discovery {
    /// The audience of the tokens (RFC 8707).
    pub resource: String,
    pub scopes: Vec<String>,
    pub server: ServerMetadata,
}

#[derive(Deserialize)]
struct ResourceMetadata {
    resource: String,
    authorization_servers: Vec<Url>,
    scopes_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(super) struct ServerMetadata {
    pub issuer: String,
    pub authorization_endpoint: Url,
    pub token_endpoint: Url,
    pub registration_endpoint: Option<Url>,
    pub scopes_supported: Option<Vec<String>>,
    pub token_endpoint_auth_methods_supported: Option<Vec<String>>,
    pub authorization_response_iss_parameter_supported: Option<bool>,
    code_challenge_methods_supported: Option<Vec<String>>,
}

pub(super) fn contains_item(list: &Option<Vec<String>>, expected: &str) -> bool {
    list.iter().flatten().any(|item| item == expected)
}

pub(super) fn discover_server(running: &Running, connector: &Connector, endpoint: &Url) -> Result<Discovery> {
    let create_error = |message: String| {
        Error::failed(message).help(format!("if the server issues API keys, run `muse secret set {}`", connector.name))
    };
    let probe = send_discovery_request(running, connector, endpoint, Some(&build_initialize_request()))?;
    let get_challenge = |name| find_challenge_parameter(probe.headers(), name);
    let resource_urls = match get_challenge("resource_metadata").and_then(|text| text.parse().ok()) {
        Some(url) => vec![url],
        None => {
            build_urls(endpoint, &["/.well-known/oauth-protected-resource{}", "/.well-known/oauth-protected-resource"])
        }
    };
    // In revision 2025-03-26 the server's own origin is its issuer.
    let metadata = fetch_first_document(running, connector, resource_urls)?.unwrap_or_else(|| ResourceMetadata {
        resource: endpoint.to_string(),
        authorization_servers: build_urls(endpoint, &["/"]),
        scopes_supported: None,
    });
    // Otherwise the server could obtain a token that is meant for another one.
    if !metadata.resource.parse::<Url>().is_ok_and(|resource| endpoint.below(&resource).is_some()) {
        let resource = clip(&metadata.resource, 200);
        return Err(Error::failed(format!("the OAuth metadata of {endpoint} is for another resource, {resource}"))
            .help("if that is the server you mean, make it the connector's `base_url`"));
    }
    let issuer = metadata.authorization_servers.first();
    let issuer = issuer.ok_or_else(|| create_error(format!("{endpoint} names no authorization server")))?;
    let templates = [
        "/.well-known/oauth-authorization-server{}",
        "/.well-known/openid-configuration{}",
        "{}/.well-known/openid-configuration",
    ];
    let server: ServerMetadata = fetch_first_document(running, connector, build_urls(issuer, &templates))?
        .ok_or_else(|| create_error(format!("{issuer} publishes no valid OAuth metadata")))?;
    if !server.issuer.parse::<Url>().is_ok_and(|named| named.below(issuer) == Some("/")) {
        let named = clip(&server.issuer, 200);
        return Err(create_error(format!("the OAuth metadata of {issuer} names another issuer, {named}")));
    }
    if !contains_item(&server.code_challenge_methods_supported, "S256") {
        return Err(create_error(format!("{issuer} does not support PKCE with S256")));
    }
    let origin = server.authorization_endpoint.origin();
    if !origin.tls && !origin.host.is_loopback() && !connector.allow_http {
        return Err(create_error(format!("the authorization endpoint on {origin} is not encrypted")));
    }
    let challenge_scopes = get_challenge("scope").map(|text| text.split_whitespace().map(String::from).collect());
    let scopes = challenge_scopes.or(metadata.scopes_supported).unwrap_or_default();
    Ok(Discovery { resource: metadata.resource, scopes, server })
}

/// URLs on the origin of `base`. `{}` in a template is the path of `base`.
fn build_urls(base: &Url, templates: &[&str]) -> Vec<Url> {
    let build_url = |template: &&str| Url::new(base.origin().clone(), &template.replace("{}", base.prefix())).ok();
    let mut urls: Vec<_> = templates.iter().filter_map(build_url).collect();
    urls.dedup();
    urls
}

fn fetch_first_document<T: DeserializeOwned>(
    running: &Running,
    connector: &Connector,
    urls: Vec<Url>,
) -> Result<Option<T>> {
    for mut url in urls {
        for _ in 0..=MAX_REDIRECTS {
            let (head, json) = send_discovery_request(running, connector, &url, None)?.into_parts();
            if head.status.is_server_error() || head.status == StatusCode::TOO_MANY_REQUESTS {
                return Err(Error::failed(format!("{url} answered {}", head.status)).help("try again later"));
            }
            if let Some(document) = serde_json::from_value(json).ok().filter(|_| head.status.is_success()) {
                return Ok(Some(document));
            }
            let location = head.headers.get(LOCATION).filter(|_| head.status.is_redirection());
            let Some(next_url) = location.and_then(|location| url.follow(location.to_str().ok()?).ok()) else { break };
            url = next_url;
        }
    }
    Ok(None)
}

/// A parameter of `WWW-Authenticate`, quoted or not.
fn find_challenge_parameter(headers: &HeaderMap, name: &str) -> Option<String> {
    headers.get_all(WWW_AUTHENTICATE).iter().find_map(|value| {
        let mut rest = value.to_str().ok()?;
        loop {
            let (before, after) = rest.split_once('=')?;
            let after = after.trim_start();
            let (value, remainder) = match after.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"')?,
                None => after.split_once([',', ' ']).unwrap_or((after, "")),
            };
            if before.trim_end().rsplit([' ', ',']).next()?.eq_ignore_ascii_case(name) {
                return Some(value.to_owned());
            }
            rest = remainder;
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn challenge_parameters_are_found_outside_quoted_values() {
        let challenge = r#"Bearer error_description="bad scope=x", Scope="a b",resource_metadata=https://a.example/m"#;
        let headers = HeaderMap::from_iter([(WWW_AUTHENTICATE, challenge.parse().unwrap())]);
        let values = ["scope", "resource_metadata", "realm"].map(|name| find_challenge_parameter(&headers, name));
        assert_eq!(values, [Some("a b".into()), Some("https://a.example/m".into()), None]);
    }
}
