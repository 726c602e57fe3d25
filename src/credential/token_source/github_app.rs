//! A GitHub App's installation tokens.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::jwt::sign_claims;
use super::response::{AccessToken, TokenResponse};
use super::source::{JsonBody, TokenRequest, TokenSource};
use crate::error::{Cause, Result};
use crate::secret::Secret;
use crate::url::Url;

/// GitHub rejects a JWT that was issued in its future, or that expires over ten minutes from now.
const CLOCK_SKEW_SECONDS: i64 = 60;
const JWT_LIFETIME_SECONDS: i64 = 8 * 60;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GithubApp {
    /// The App ID, from the app's settings page.
    pub id: u64,
    /// The number at the end of the installation's settings URL.
    pub installation_id: u64,
    /// The repositories that a token opens, by name without the owner. The default is all of the installation's.
    #[serde(default)]
    pub repositories: Option<Vec<String>>,
    /// The permissions of a token, as in `{ contents = "write" }`. The default is all of the installation's.
    #[serde(default)]
    pub permissions: Option<BTreeMap<String, PermissionLevel>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PermissionLevel {
    Read,
    Write,
    Admin,
}

impl GithubApp {
    /// The body of the token request. GitHub doesn't narrow by a member that is absent.
    pub(super) fn format_narrowing(&self) -> String {
        let repositories = self.repositories.as_ref().map(|names| ("repositories", json!(names)));
        let permissions = self.permissions.as_ref().map(|levels| ("permissions", json!(levels)));
        serde_json::Value::from_iter(repositories.into_iter().chain(permissions)).to_string()
    }
}

pub struct GithubAppSource {
    url: Url,
    jwt: Secret,
    narrowing: String,
}

impl GithubAppSource {
    /// `installations_url` is the API's `/app/installations`.
    pub fn new(app: &GithubApp, installations_url: &Url, private_key: &Secret, now: Timestamp) -> Result<Self> {
        let (issued_at, expires_at) = (now.as_second() - CLOCK_SKEW_SECONDS, now.as_second() + JWT_LIFETIME_SECONDS);
        let url = installations_url.append(&format!("{}/access_tokens", app.installation_id));
        Ok(Self {
            url: url.cause(|| "can't build the token URL")?,
            jwt: sign_claims(private_key, &json!({ "iss": app.id, "iat": issued_at, "exp": expires_at }))?,
            narrowing: app.format_narrowing(),
        })
    }
}

impl TokenSource for GithubAppSource {
    fn build_request(&self) -> TokenRequest<'_> {
        let operation = "github:installation-token";
        TokenRequest { url: &self.url, operation, form: Vec::new(), client_id: "", client_secret: None }
    }

    fn get_json_body(&self) -> Option<JsonBody<'_>> {
        Some(JsonBody { text: &self.narrowing, bearer_token: &self.jwt })
    }

    fn parse_response(&self, response: &TokenResponse) -> Option<AccessToken> {
        Some(AccessToken {
            token: response.fields.get_secret("token").ok()??,
            refresh_token: None,
            issued_at: response.requested_at,
            expires_at: Some(response.fields.get_expiry()?),
            scopes: Vec::new(),
        })
    }

    fn suggest_remedy(&self, error: &str) -> Option<&'static str> {
        Some(match error.split(' ').next()? {
            "401" => "the user checks that the key belongs to `app.id` and is not deleted, and that the clock is right",
            "404" => "the user checks that `app.installation_id` is an installation of this app",
            "422" => "the user checks that the installation has each of `app.repositories` and `app.permissions`",
            _ => return None,
        })
    }
}
