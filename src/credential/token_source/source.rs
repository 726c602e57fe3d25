//! The interface of a token source.

use super::response::{AccessToken, TokenResponse};
use crate::secret::Secret;
use crate::url::Url;

pub trait TokenSource: Send + Sync {
    fn build_request(&self) -> TokenRequest<'_>;

    /// What is posted in place of the form.
    fn get_json_body(&self) -> Option<JsonBody<'_>> {
        None
    }

    /// `None` if a successful `response` holds no token.
    fn parse_response(&self, response: &TokenResponse) -> Option<AccessToken> {
        response.parse_oauth_token()
    }

    /// What to do about `error`, an error code or a status line, if a retry can't help.
    fn suggest_remedy(&self, _error: &str) -> Option<&'static str> {
        None
    }
}

pub struct JsonBody<'a> {
    pub text: &'a str,
    pub bearer_token: &'a Secret,
}

/// A form to POST to a token endpoint.
pub struct TokenRequest<'a> {
    pub url: &'a Url,
    /// Its name in the audit log.
    pub operation: &'static str,
    pub form: Vec<(&'a str, &'a str)>,
    /// Empty if the request is made in no OAuth client's name.
    pub client_id: &'a str,
    pub client_secret: Option<&'a Secret>,
}
