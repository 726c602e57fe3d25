//! A credential as the vault stores it.

use std::sync::OnceLock;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::secret::{Secret, in_vault};
use crate::url::Url;

/// A shorter access key ID is a store's user name, such as `admin`. Masking that would corrupt ordinary text.
const MIN_SECRET_KEY_ID_LENGTH: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
pub struct Credential {
    /// The key or access token. `None` until the first refresh of an OAuth credential.
    #[serde(with = "in_vault::optional")]
    pub token: Option<Secret>,
    pub oauth: Option<OAuth>,
    /// Set if `token` is an AWS secret access key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aws: Option<AwsKey>,
}

impl Credential {
    pub fn list_secrets(&self) -> impl Iterator<Item = &Secret> {
        let oauth =
            self.oauth.iter().flat_map(|oauth| [&oauth.refresh_token, &oauth.client_secret, &oauth.private_key]);
        oauth.chain([&self.token]).flatten().chain(self.aws.iter().flat_map(AwsKey::list_secrets))
    }

    /// The grant, if its tokens are minted with a private key.
    pub fn get_key_grant(&self) -> Option<&OAuth> {
        self.oauth.as_ref().filter(|oauth| oauth.private_key.is_some())
    }

    /// Tells one credential from another. It is stored, so what goes into it must never change.
    pub fn compute_digest(&self) -> String {
        let mut parts: Vec<String> = self.list_secrets().map(|secret| secret.expose().to_owned()).collect();
        if let Some(oauth) = &self.oauth {
            parts.extend([oauth.client_id.clone(), oauth.token_url.to_string()]);
            if oauth.grant == Grant::ClientCredentials {
                parts.extend(oauth.scopes.iter().cloned());
            }
        }
        if let Some(key) = &self.aws {
            parts.push(key.access_key_id.expose().to_owned());
            parts.extend(key.expires_at.map(|expires_at| expires_at.to_string()));
        }
        crate::secret::sha256_hex(parts.join("\0").as_bytes())
    }
}

/// What goes with an AWS secret access key.
#[derive(Clone, Serialize, Deserialize)]
pub struct AwsKey {
    #[serde(with = "in_vault")]
    pub access_key_id: Secret,
    #[serde(with = "in_vault::optional")]
    pub session_token: Option<Secret>,
    pub expires_at: Option<Timestamp>,
    /// `session_token` as hex bytes with spaces between them, which is how S3 quotes a request in a signature error.
    #[serde(skip)]
    session_token_dump: OnceLock<Secret>,
}

impl AwsKey {
    pub fn new(access_key_id: Secret, session_token: Option<Secret>, expires_at: Option<Timestamp>) -> Self {
        Self { access_key_id, session_token, expires_at, session_token_dump: OnceLock::new() }
    }

    fn list_secrets(&self) -> impl Iterator<Item = &Secret> {
        let dump = self.session_token.as_ref().map(|token| {
            let format_bytes =
                || token.expose().bytes().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ");
            self.session_token_dump.get_or_init(|| Secret::new(format_bytes()))
        });
        let key_id = Some(&self.access_key_id).filter(|id| id.expose().len() >= MIN_SECRET_KEY_ID_LENGTH);
        self.session_token.iter().chain(dump).chain(key_id)
    }
}

/// How to get the next access token.
#[derive(Clone, Serialize, Deserialize)]
pub struct OAuth {
    pub grant: Grant,
    pub token_url: Url,
    pub client_id: String,
    #[serde(with = "in_vault::optional")]
    pub client_secret: Option<Secret>,
    #[serde(with = "in_vault::optional")]
    pub refresh_token: Option<Secret>,
    /// Signs token requests, and is never sent.
    #[serde(default, with = "in_vault::optional", skip_serializing_if = "Option::is_none")]
    pub private_key: Option<Secret>,
    /// The audience that each token request names (RFC 8707).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    pub scopes: Vec<String>,
    pub expires_at: Option<Timestamp>,
    /// When muse got the access token. A clock that shows an earlier time has been set back.
    #[serde(default)]
    pub issued_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    RefreshToken,
    ClientCredentials,
    GithubApp,
    ServiceAccount,
}

/// The OAuth client that requests tokens.
#[derive(Clone)]
pub struct Client {
    pub id: String,
    pub secret: Option<Secret>,
}

impl Client {
    /// The state before `token_url` has issued a token.
    pub fn into_oauth(self, token_url: Url) -> OAuth {
        OAuth {
            grant: Grant::RefreshToken,
            token_url,
            client_id: self.id,
            client_secret: self.secret,
            refresh_token: None,
            private_key: None,
            resource: None,
            scopes: Vec::new(),
            expires_at: None,
            issued_at: None,
        }
    }
}
