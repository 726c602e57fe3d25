//! The schemes, and the exhaustive matches over them.

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName};

use super::injection::Injection;
use super::path::PathTemplate;
use super::{basic, bearer, header, query, sigv4};
use crate::error::{Error, Result};
use crate::secret::Secret;
use crate::url::Url;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scheme {
    Bearer,
    /// As the password, or without a `username` as the user name.
    Basic {
        username: Option<String>,
    },
    Header(HeaderName),
    /// In `Authorization`, after this text.
    Prefixed(String),
    /// As the query parameter with this name.
    Query(String),
    Path(PathTemplate),
    SigV4,
}

impl Scheme {
    /// Stored in vaults and in committed `enc:` values, so an id never changes, and no two schemes share one.
    pub fn get_binding_id(&self) -> String {
        match self {
            Self::Bearer => bearer::BINDING_ID.into(),
            Self::Basic { .. } => basic::BINDING_ID.into(),
            Self::Header(name) => header::format_binding_id(name),
            Self::Prefixed(prefix) => format!("{} after {prefix}", header::format_binding_id(&AUTHORIZATION)),
            Self::Query(name) => query::format_binding_id(name),
            Self::Path(template) => template.format_binding_id(),
            Self::SigV4 => sigv4::BINDING_ID.into(),
        }
    }

    /// For messages. Unlike the binding id, this text may change.
    pub fn describe_placement(&self) -> String {
        match self {
            Self::Bearer => "as a bearer token".into(),
            Self::Header(name) => format!("in the header {name}"),
            Self::Prefixed(prefix) => format!("in the header authorization, after `{prefix}`"),
            Self::Basic { .. } => "by HTTP Basic".into(),
            Self::Query(name) => format!("in the query parameter {name}"),
            Self::Path(template) => format!("in the path {}", template.format_template()),
            Self::SigV4 => "as an AWS signature".into(),
        }
    }

    /// Whether a client presents its surrogate in the header `name`.
    pub fn uses_header(&self, name: &HeaderName) -> bool {
        match self {
            Self::Bearer | Self::Basic { .. } | Self::Prefixed(_) | Self::SigV4 => name == AUTHORIZATION,
            Self::Query(_) | Self::Path(_) => false,
            Self::Header(own_name) => name == own_name,
        }
    }

    /// Removes whatever the client sent in the credential's header.
    pub fn take_surrogate(&self, headers: &mut HeaderMap) {
        match self {
            Self::Bearer | Self::Basic { .. } | Self::Prefixed(_) | Self::SigV4 => headers.remove(AUTHORIZATION),
            Self::Query(_) | Self::Path(_) => None,
            Self::Header(name) => headers.remove(name),
        };
    }

    /// The value in the credential's position in `url`, and `url` without that position.
    pub fn split_url(&self, url: &Url) -> Option<(String, Url)> {
        match self {
            Self::Query(name) => query::split_url(name, url),
            Self::Path(template) => template.split_url(url),
            Self::Bearer | Self::Basic { .. } | Self::Prefixed(_) | Self::Header(_) | Self::SigV4 => None,
        }
    }

    /// The path and query of `url` with `surrogate` in the credential's position, if that is in the URL.
    pub fn format_target(&self, url: &Url, surrogate: &str) -> Option<String> {
        match self {
            Self::Query(name) => Some(query::format_target(name, url, surrogate)),
            Self::Path(template) => template.format_target(url, surrogate),
            Self::Bearer | Self::Basic { .. } | Self::Prefixed(_) | Self::Header(_) | Self::SigV4 => None,
        }
    }

    /// A signature needs more than a token: see [`Injection::from_aws_signer`].
    pub fn encode_credential(&self, secret: &Secret) -> Result<Injection> {
        let token = secret.expose();
        match self {
            Self::Bearer => Injection::from_header(AUTHORIZATION, bearer::format_value(token)),
            Self::Basic { username } => {
                Injection::from_header(AUTHORIZATION, basic::format_value(username.as_deref(), token))
            }
            Self::Header(name) => Injection::from_header(name.clone(), token.to_owned()),
            Self::Prefixed(prefix) => Injection::from_header(AUTHORIZATION, format!("{prefix}{token}")),
            Self::Query(name) => Ok(Injection::from_query_parameter(name, secret)),
            Self::Path(template) => Ok(Injection::from_path_template(template, secret)),
            Self::SigV4 => Err(Error::failed("an AWS key can only sign requests to an AWS service")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const API_KEY: HeaderName = HeaderName::from_static("x-api-key");

    #[test]
    fn stored_binding_ids_never_change() {
        assert_eq!(Scheme::Bearer.get_binding_id(), "as a bearer token");
        assert_eq!(Scheme::Header(API_KEY).get_binding_id(), "in the header x-api-key");
        assert_eq!(Scheme::Basic { username: None }.get_binding_id(), "by HTTP Basic");
        assert_eq!(Scheme::Basic { username: Some("git".into()) }.get_binding_id(), "by HTTP Basic");
        assert_eq!(Scheme::Query("key".into()).get_binding_id(), "in the query parameter key");
        let template = PathTemplate::parse(&"https://example.com/v1".parse().unwrap(), "/bot{credential}").unwrap();
        assert_eq!(Scheme::Path(template).get_binding_id(), "in the path /v1/bot{credential}");
        assert_eq!(Scheme::Prefixed("Bot ".into()).get_binding_id(), "in the header authorization after Bot ");
        assert_eq!(Scheme::SigV4.get_binding_id(), "signed with AWS SigV4");
    }

    #[test]
    fn each_scheme_injects_and_takes_its_own_header() {
        for (scheme, name, expected) in [
            (Scheme::Bearer, AUTHORIZATION, "Bearer abc"),
            (Scheme::Basic { username: Some("git".into()) }, AUTHORIZATION, "Basic Z2l0OmFiYw=="),
            (Scheme::Basic { username: None }, AUTHORIZATION, "Basic YWJjOg=="),
            (Scheme::Header(API_KEY), API_KEY, "abc"),
            (Scheme::Prefixed("Token token=".into()), AUTHORIZATION, "Token token=abc"),
        ] {
            let (mut url, mut headers) = ("https://example.com".parse().unwrap(), HeaderMap::new());
            let injection = scheme.encode_credential(&Secret::new("abc")).unwrap();
            injection.inject_credential(&http::Method::GET, &mut url, &mut headers).unwrap();
            assert_eq!(headers[&name], expected);
            assert!(headers[&name].is_sensitive() && scheme.uses_header(&name));
            scheme.take_surrogate(&mut headers);
            assert!(headers.is_empty());
        }
    }

    #[test]
    fn a_token_with_a_line_break_is_not_encoded() {
        assert!(Scheme::Bearer.encode_credential(&Secret::new("a\r\nb")).is_err());
    }
}
