//! The JSON object with which a token endpoint responds.

use jiff::{SignedDuration, Timestamp};

use crate::credential::provider::Saved;
use crate::secret::Secret;

pub struct TokenResponse {
    pub fields: Saved,
    pub(super) requested_at: Timestamp,
}

pub struct AccessToken {
    pub token: Secret,
    pub refresh_token: Option<Secret>,
    pub issued_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// Empty if the service didn't list them.
    pub scopes: Vec<String>,
}

impl TokenResponse {
    /// `None` unless `body` is a JSON object. Lifetimes count from `requested_at`.
    pub fn parse_body(body: &[u8], requested_at: Timestamp) -> Option<Self> {
        Some(Self { fields: Saved::parse(&String::from_utf8_lossy(body)).ok()?, requested_at })
    }

    /// `None` if the access token is missing, or a token has a control character.
    pub fn parse_oauth_token(&self) -> Option<AccessToken> {
        let lifetime = self.fields.get_number("expires_in").filter(|seconds| *seconds > 0.0);
        let lifetime = lifetime.map(|seconds| SignedDuration::from_secs(seconds as i64));
        Some(AccessToken {
            token: self.fields.get_secret("access_token").ok()??,
            refresh_token: self.fields.get_secret("refresh_token").ok()?,
            issued_at: self.requested_at,
            expires_at: lifetime.and_then(|lifetime| self.requested_at.checked_add(lifetime).ok()),
            scopes: self.fields.list_scopes(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_token(body: &str) -> Option<AccessToken> {
        TokenResponse::parse_body(body.as_bytes(), Timestamp::UNIX_EPOCH)?.parse_oauth_token()
    }

    #[test]
    fn the_lifetime_counts_from_the_request() {
        let token = parse_token(r#"{"access_token":"a1","expires_in":"60","scope":"read,write"}"#).unwrap();
        assert_eq!((token.token.expose(), token.expires_at.unwrap().as_second()), ("a1", 60));
        assert_eq!(token.scopes, ["read", "write"]);
    }

    #[test]
    fn a_missing_or_malformed_token_is_rejected() {
        for body in ["[]", "{}", r#"{"access_token":"a\nb"}"#, r#"{"access_token":"a","refresh_token":"a\nb"}"#] {
            assert!(parse_token(body).is_none(), "{body}");
        }
    }
}
