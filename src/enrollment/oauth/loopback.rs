//! The login of an installed app (RFC 8252): the browser brings a code back to a port on loopback.

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{Request, Response, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use ring::digest::{SHA256, digest};
use tokio::net::TcpListener;

use super::login::{Consent, Login};
use crate::boundary::Running;
use crate::error::{Cause, Error, Result};
use crate::secret::{Secret, random_hex, same};
use crate::text::clip;
use crate::url::Url;

const LOGIN_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// Takes the address to which the service sent the browser.
#[derive(Clone)]
pub struct Callback {
    state: String,
    issuer: Option<ExpectedIssuer>,
    /// Gets the code, or the service's error.
    outcome: Sender<Result<Secret, String>>,
}

/// The `iss` of the redirect (RFC 9207). A code from another issuer must not reach this one's token endpoint.
#[derive(Clone)]
pub struct ExpectedIssuer {
    pub issuer: String,
    pub is_required: bool,
}

impl Callback {
    /// Says whether `address` answers this login. Any page can send a browser here, so others change nothing.
    pub fn offer(&self, address: &str) -> bool {
        let query = address.trim().split_once('?').unwrap_or_default().1;
        let field = |name: &str| form_urlencoded::parse(query.as_bytes()).find(|(own, _)| own == name).map(|it| it.1);
        let has_wrong_issuer = self
            .issuer
            .as_ref()
            .is_some_and(|expected| field("iss").map_or(expected.is_required, |actual| actual != expected.issuer));
        let outcome = match (field("code"), field("error")) {
            _ if !field("state").is_some_and(|state| same(state.as_bytes(), self.state.as_bytes())) => return false,
            (Some(_), _) if has_wrong_issuer => Err("with a missing or different `iss`".into()),
            (_, Some(error)) => Err(clip(&error, 64).into_owned()),
            (Some(code), None) => Ok(Secret::new(code)),
            (None, None) => return false,
        };
        let _ = self.outcome.send(outcome);
        true
    }
}

/// The port on loopback to which the browser returns.
pub struct RedirectListener {
    listener: TcpListener,
    pub redirect_uri: String,
}

pub struct AuthorizationRequest<'a> {
    pub url: &'a Url,
    pub extra_fields: &'a [(&'a str, &'a str)],
    pub issuer: Option<ExpectedIssuer>,
}

impl RedirectListener {
    /// With `port` 0, any free one is taken.
    pub fn bind(running: &Running, port: u16) -> Result<Self> {
        let format_error = || format!("can't listen on 127.0.0.1:{port}");
        let listener =
            running.get_runtime().block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port))).cause(format_error)?;
        Ok(Self { redirect_uri: format!("http://{}/", listener.local_addr().cause(format_error)?), listener })
    }

    /// `open_page` is given the page to visit.
    pub fn run_login(
        self,
        login: &Login,
        request: AuthorizationRequest,
        open_page: impl FnOnce(&str, Callback),
    ) -> Result<Consent> {
        let Self { listener, redirect_uri } = self;
        let (outcome, arrival) = mpsc::channel();
        let callback = Callback { state: random_hex(16), issuer: request.issuer, outcome };
        let verifier = Secret::new(random_hex(32));
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.expose().as_bytes()));
        let resource = login.request.resource.as_deref().map(|resource| ("resource", resource));
        let fields = [
            ("response_type", "code"),
            ("client_id", &login.request.client_id),
            ("redirect_uri", &redirect_uri),
            ("scope", &login.request.scopes.join(" ")),
            ("state", &callback.state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ];
        let fields = fields.iter().chain(&resource).chain(request.extra_fields).filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let serving = login.running.get_runtime().spawn(serve_callback(listener, callback.clone()));
        let separator = if request.url.query().is_some() { '&' } else { '?' };
        open_page(&format!("{}{separator}{query}", request.url), callback);
        let arrived = arrival.recv_timeout(LOGIN_TIMEOUT);
        serving.abort();
        let create_timeout_error =
            |_| Error::failed("the browser did not come back in 15 minutes").help("run the command again");
        let code = arrived.map_err(create_timeout_error)?.map_err(|error| login.create_error(&error))?;
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code.expose()),
            ("code_verifier", verifier.expose()),
            ("redirect_uri", &redirect_uri),
        ];
        form.extend(resource);
        login.parse_consent(login.post_form(&login.request.token_url, &form)?)
    }
}

/// Each connection by itself, since browsers open some that they never use.
async fn serve_callback(listener: TcpListener, callback: Callback) {
    while let Ok((stream, _)) = listener.accept().await {
        let callback = callback.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            std::future::ready(Ok::<_, Infallible>(render_page(callback.offer(&request.uri().to_string()))))
        });
        tokio::spawn(http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service));
    }
}

fn render_page(is_answer: bool) -> Response<String> {
    let (status, text) = match is_answer {
        true => (StatusCode::OK, "muse has your answer. Close this tab, and go back to the terminal.\n"),
        false => (StatusCode::BAD_REQUEST, "This is not the answer to the login that muse is waiting for.\n"),
    };
    let head = Response::builder().status(status).header(CONTENT_TYPE, "text/plain").header(CACHE_CONTROL, "no-store");
    head.body(text.to_owned()).expect("the headers are constant")
}
