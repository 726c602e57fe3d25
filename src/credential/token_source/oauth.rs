//! OAuth's refresh token and client credentials grants (RFC 6749).

use super::source::{TokenRequest, TokenSource};
use crate::credential::stored::OAuth;
use crate::secret::Secret;

pub struct RefreshTokenSource<'a> {
    pub oauth: &'a OAuth,
    pub refresh_token: &'a Secret,
    pub scope: String,
}

impl TokenSource for RefreshTokenSource<'_> {
    fn build_request(&self) -> TokenRequest<'_> {
        let form = vec![("grant_type", "refresh_token"), ("refresh_token", self.refresh_token.expose())];
        build_grant_request(self.oauth, form, &self.scope)
    }
}

pub struct ClientCredentialsSource<'a> {
    pub oauth: &'a OAuth,
    pub scope: String,
}

impl TokenSource for ClientCredentialsSource<'_> {
    fn build_request(&self) -> TokenRequest<'_> {
        build_grant_request(self.oauth, vec![("grant_type", "client_credentials")], &self.scope)
    }
}

fn build_grant_request<'a>(oauth: &'a OAuth, mut form: Vec<(&'a str, &'a str)>, scope: &'a str) -> TokenRequest<'a> {
    form.extend((!scope.is_empty()).then_some(("scope", scope)));
    form.extend(oauth.resource.as_deref().map(|resource| ("resource", resource)));
    let (client_id, client_secret) = (&oauth.client_id, oauth.client_secret.as_ref());
    TokenRequest { url: &oauth.token_url, operation: "oauth:refresh", form, client_id, client_secret }
}
