//! A request to an OAuth endpoint: audited, bounded, never redirected, and never quoted.

use std::sync::Arc;
use std::time::Duration;

use form_urlencoded::{Serializer, byte_serialize};
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{HeaderMap, HeaderValue, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use jiff::Timestamp;

use crate::boundary::body::RequestBody;
use crate::boundary::snapshot::Snapshot;
use crate::boundary::upstream::OutgoingRequest;
use crate::connector::Connector;
use crate::credential::token_source::{Minting, TokenRequest, TokenResponse, TokenSource};
use crate::credential::{Injection, Scheme};
use crate::secret::{Scrubber, Secret};
use crate::sentinel::{self, Denial, Recorder};

pub const MAX_RESPONSE_BYTES: usize = 64 * 1024;
/// GitHub describes each of up to 500 repositories beside an installation token.
const MAX_INSTALLATION_RESPONSE_BYTES: usize = 8 << 20;
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BACKOFF_SECONDS: u64 = 15 * 60;

pub struct TokenEndpoint<'a> {
    pub recorder: &'a Arc<Recorder>,
    pub snapshot: &'a Snapshot,
    pub connector: &'a Connector,
}

pub enum TokenOutcome {
    Accepted(TokenResponse),
    Rejected {
        /// The service's error code, or else its status.
        error: String,
        /// The service is busy or broken, which says nothing about the request.
        is_transient: bool,
        /// How long it asks to be left alone.
        backoff: Option<Duration>,
    },
}

impl TokenEndpoint<'_> {
    pub async fn post_source_request(&self, source: &dyn TokenSource) -> Result<TokenOutcome, Denial> {
        let request = source.build_request();
        let Some(json) = source.get_json_body() else { return self.post_request(&request).await };
        let login = Scheme::Bearer.encode_credential(json.bearer_token)?;
        Ok(self.send_body(&request, "application/json", json.text.to_owned(), &[], Some(login)).await?.1)
    }

    /// Posts `request` in the name of its client.
    pub async fn post_request(&self, request: &TokenRequest<'_>) -> Result<TokenOutcome, Denial> {
        let kind_oauth = self.connector.kind.oauth.as_ref();
        if let Some(secret) = request.client_secret.filter(|_| kind_oauth.is_none_or(|it| it.client_in_basic)) {
            let escaped = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
            let scheme = Scheme::Basic { username: Some(escaped(request.client_id)) };
            let login = scheme.encode_credential(&Secret::new(escaped(secret.expose())))?;
            match self.send_form(request, &request.form, Some(login)).await? {
                // RFC 6749 has every server take Basic, yet many look only in the form. No token was spent.
                (StatusCode::BAD_REQUEST | StatusCode::UNAUTHORIZED, TokenOutcome::Rejected { error, .. })
                    if kind_oauth.is_none() && error != "invalid_grant" => {}
                (_, answer) => return Ok(answer),
            }
        }
        let mut form = request.form.clone();
        form.extend((!request.client_id.is_empty()).then_some(("client_id", request.client_id)));
        form.extend(request.client_secret.map(|secret| ("client_secret", secret.expose())));
        Ok(self.send_form(request, &form, None).await?.1)
    }

    async fn send_form(
        &self,
        request: &TokenRequest<'_>,
        form: &[(&str, &str)],
        login: Option<Injection>,
    ) -> Result<(StatusCode, TokenOutcome), Denial> {
        let body = Serializer::new(String::new()).extend_pairs(form).finish();
        self.send_body(request, "application/x-www-form-urlencoded", body, form, login).await
    }

    /// `form` has the values in `body` that an error must not quote.
    async fn send_body(
        &self,
        request: &TokenRequest<'_>,
        content_type: &'static str,
        body: String,
        form: &[(&str, &str)],
        login: Option<Injection>,
    ) -> Result<(StatusCode, TokenOutcome), Denial> {
        let (snapshot, host) = (self.snapshot, request.url.origin().authority());
        let authorized = sentinel::authorize_token_exchange(
            &snapshot.policy,
            self.connector,
            request,
            build_headers(content_type),
            login,
        )?;
        let (audited, mut outcome) = sentinel::record_request(self.recorder, authorized).await?;
        let body = RequestBody::from_bytes(body);
        let max_bytes = match self.connector.minting {
            Some(Minting::GithubApp(_)) => MAX_INSTALLATION_RESPONSE_BYTES,
            _ => MAX_RESPONSE_BYTES,
        };
        let requested_at = Timestamp::now();
        let exchange = async {
            let (response, _lease) = snapshot
                .upstream
                .send_request(OutgoingRequest::new(audited, body), None, snapshot.get_scrubber())
                .await?;
            let status = response.status();
            outcome.status = Some(status.as_u16());
            let retry_after = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse::<u64>().ok());
            let body =
                Limited::new(response.into_body(), max_bytes).collect().await.map_err(|cause| match cause
                    .is::<LengthLimitError>(
                ) {
                    true => {
                        Denial::from_invalid_response(format!("the reply of {host} is over {} KiB", max_bytes >> 10))
                    }
                    false => Denial::from_upstream_error(format!("the reply of {host} was cut short")),
                })?;
            Ok((status, retry_after, body.to_bytes()))
        };
        let late = |_| Err(Denial::from_upstream_error(format!("{host} did not answer in {REQUEST_TIMEOUT:?}")));
        let received = tokio::time::timeout(REQUEST_TIMEOUT, exchange).await.unwrap_or_else(late);
        let (status, retry_after, body) = received
            .inspect_err(|denial| outcome.finish(Some(snapshot.get_scrubber().scrubbed(&denial.reason).into())))?;
        let parsed = TokenResponse::parse_body(&body, requested_at);
        // GitHub and Slack refuse with status 200.
        let error = parsed
            .as_ref()
            .and_then(|parsed| parsed.fields.get_text("error"))
            .map(|code| self.redact_error_code(code, form));
        outcome.bytes = body.len() as u64;
        outcome.finish(error.clone());
        // GitHub's `slow_down` comes with the new interval.
        let interval =
            parsed.as_ref().and_then(|parsed| parsed.fields.get_number("interval")).map(|seconds| seconds as u64);
        let backoff = retry_after.max(interval).map(|seconds| Duration::from_secs(seconds.min(MAX_BACKOFF_SECONDS)));
        let is_transient = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        let refused = |error| TokenOutcome::Rejected { error, is_transient, backoff };
        let answer = match (error, parsed) {
            (Some(error), _) => refused(error),
            (None, _) if !status.is_success() => refused(status.to_string()),
            (None, Some(parsed)) => TokenOutcome::Accepted(parsed),
            (None, None) => refused("with something other than JSON".into()),
        };
        Ok((status, answer))
    }

    /// Only a bare code is passed on. Anything longer, like `error_description`, often quotes the request.
    fn redact_error_code(&self, code: &str, form: &[(&str, &str)]) -> String {
        let is_bare = code.len() <= 64 && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let is_secret = |name: &str| !["grant_type", "scope", "client_id"].contains(&name);
        let sent: Vec<_> = form.iter().filter(|(name, _)| is_secret(name)).map(|(_, it)| Secret::new(*it)).collect();
        let quotes = [&Scrubber::new(&sent), self.snapshot.get_scrubber()].iter().any(|it| it.finds(code.as_bytes()));
        if is_bare && !quotes { code.to_owned() } else { "with an error".to_owned() }
    }
}

pub fn build_headers(content_type: &'static str) -> HeaderMap {
    let headers = [
        (CONTENT_TYPE, content_type),
        (ACCEPT, "application/json"),
        (ACCEPT_ENCODING, "identity"),
        (USER_AGENT, concat!("muse/", env!("CARGO_PKG_VERSION"))),
    ];
    headers.into_iter().map(|(name, value)| (name, HeaderValue::from_static(value))).collect()
}
