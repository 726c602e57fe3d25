//! A Google service account's access tokens, by the JWT bearer grant (RFC 7523).

use jiff::Timestamp;
use serde_json::json;

use super::jwt::sign_claims;
use super::source::{TokenRequest, TokenSource};
use crate::credential::stored::OAuth;
use crate::error::Result;
use crate::secret::Secret;
use crate::url::Url;

const JWT_LIFETIME_SECONDS: i64 = 60 * 60;

/// What a connector requests from a service account.
#[derive(Debug, Clone, PartialEq)]
pub struct ServiceAccountClaims {
    /// The user that it acts as, by domain-wide delegation.
    pub subject: Option<String>,
    pub scopes: Vec<String>,
    /// The config has keys that only a service account can honour, so a user's token must not be used.
    pub is_required: bool,
}

pub struct ServiceAccountSource<'a> {
    url: &'a Url,
    assertion: Secret,
}

impl<'a> ServiceAccountSource<'a> {
    pub fn new(claims: &ServiceAccountClaims, oauth: &'a OAuth, private_key: &Secret, now: Timestamp) -> Result<Self> {
        let mut payload = json!({
            "iss": oauth.client_id,
            "scope": claims.scopes.join(" "),
            "aud": oauth.token_url,
            "iat": now.as_second(),
            "exp": now.as_second() + JWT_LIFETIME_SECONDS,
        });
        if let Some(subject) = &claims.subject {
            payload["sub"] = json!(subject);
        }
        Ok(Self { url: &oauth.token_url, assertion: sign_claims(private_key, &payload)? })
    }
}

impl TokenSource for ServiceAccountSource<'_> {
    fn build_request(&self) -> TokenRequest<'_> {
        let form =
            vec![("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", self.assertion.expose())];
        TokenRequest { url: self.url, operation: "oauth:jwt-bearer", form, client_id: "", client_secret: None }
    }

    fn suggest_remedy(&self, error: &str) -> Option<&'static str> {
        Some(match error {
            "invalid_grant" => "the user checks that the key and the `subject` exist, and that the clock is right",
            "unauthorized_client" | "access_denied" => {
                "the domain's administrator delegates the connector's scopes to the service account, or the user sets \
                 `scopes` to those that are delegated"
            }
            "invalid_scope" => "the user corrects the connector's `scopes`",
            _ => return None,
        })
    }
}
