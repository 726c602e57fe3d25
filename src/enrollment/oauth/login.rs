//! What the two login flows share.

use crate::boundary::Running;
use crate::boundary::oauth::{TokenOutcome, post_token_request};
use crate::connector::Connector;
use crate::credential::token_source::TokenRequest;
use crate::credential::{Credential, OAuth};
use crate::error::{Error, Result};
use crate::sentinel::Denial;
use crate::url::Url;

/// One consent, about to be asked for.
pub struct Login<'a> {
    pub running: &'a Running,
    /// Names the requests in the audit log, and says where they may go.
    pub connector: &'a Connector,
    /// The client, its token endpoint, and the scopes to ask for.
    pub request: OAuth,
}

/// What a person agreed to.
pub struct Consent {
    pub credential: Credential,
    /// Empty if the service didn't say.
    pub scopes: Vec<String>,
}

impl Login<'_> {
    pub(super) fn post_form(&self, url: &Url, form: &[(&str, &str)]) -> Result<TokenOutcome, Denial> {
        let (client_id, client_secret) = (&self.request.client_id, self.request.client_secret.as_ref());
        let request = TokenRequest { url, operation: "oauth:login", form: form.to_vec(), client_id, client_secret };
        post_token_request(self.running, self.connector, &request)
    }

    pub(super) fn parse_consent(&self, answer: TokenOutcome) -> Result<Consent> {
        let tokens = match answer {
            TokenOutcome::Accepted(response) => {
                response.parse_oauth_token().ok_or_else(|| self.create_error("with no token"))?
            }
            TokenOutcome::Rejected { error, .. } => return Err(self.create_error(&error)),
        };
        let oauth = tokens.refresh_token.map(|refresh_token| OAuth {
            refresh_token: Some(refresh_token),
            issued_at: Some(tokens.issued_at),
            expires_at: tokens.expires_at,
            ..self.request.clone()
        });
        // Some MCP servers never issue a refresh token.
        if oauth.is_none() && tokens.expires_at.is_some() && !self.connector.is_mcp() {
            return Err(self
                .create_error("with a token that expires, and no refresh token")
                .help("remove the app's access in the account's settings, and log in again"));
        }
        Ok(Consent { credential: Credential { token: Some(tokens.token), oauth, aws: None }, scopes: tokens.scopes })
    }

    pub(super) fn create_error(&self, error: &str) -> Error {
        let next = match error {
            "access_denied" => "run the command again, and agree",
            "device_flow_disabled" => "enable the device flow in the app's settings",
            _ if error.contains("client") || error.starts_with("404") => "check the client's id and secret",
            _ => "run the command again",
        };
        Error::failed(format!("the login failed: {} answered {error}", self.connector.kind.title)).help(next)
    }
}
