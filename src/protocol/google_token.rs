//! Google's token endpoint, where its libraries refresh whatever their credentials file says.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response};
use serde_json::{Value, json};

use crate::connector::Connector;
use crate::url::Url;

pub const MAX_REQUEST_BYTES: usize = 64 * 1024;

pub fn list_token_urls(connectors: &[Connector]) -> impl Iterator<Item = &Url> {
    let kinds = connectors.iter().map(|connector| &connector.kind);
    kinds.filter(|kind| kind.google_credentials).filter_map(|kind| Some(&kind.oauth.as_ref()?.token_url))
}

/// The `refresh_token` of a form or a JSON object.
pub fn find_refresh_token(body: &[u8]) -> Option<String> {
    let in_form = form_urlencoded::parse(body).find(|(name, _)| name == "refresh_token").map(|(_, token)| token.into());
    in_form.or_else(|| Some(serde_json::from_slice::<Value>(body).ok()?["refresh_token"].as_str()?.to_owned()))
}

pub fn render_token_response(access_token: &str) -> Response<Bytes> {
    let body = json!({ "access_token": access_token, "token_type": "Bearer", "expires_in": 3600 });
    let mut response = Response::new(Bytes::from(body.to_string()));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
