//! The connection to a boundary's session endpoint.

use std::io::Read;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::unversioned::resolver::DefaultResolver;

use super::{Failure, inline};
use crate::boundary::{Boundary, Caller, Inline, PROTOCOL, wire};
use crate::catalog::Catalog;
use crate::error::{Cause, Error, Result};
use crate::url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const BUFFER_BYTES: usize = 128 * 1024;

#[derive(Clone)]
pub struct Client {
    pub(super) agent: ureq::Agent,
    /// `host:port`.
    address: String,
    pub(super) token: String,
    /// Set once the endpoint is known to speak this version.
    checked: Arc<OnceLock<()>>,
    own: Option<Arc<Boundary>>,
    pub(super) catalog: Catalog,
}

impl Client {
    /// The session's operation that says whether a connector's token is replaced after a 401.
    pub const REFRESHES: &str = "refreshes";

    /// A client of this process's own boundary.
    pub fn own(caller: &Caller) -> Result<Self> {
        Ok(Self::connect_to_own(
            caller.get_boundary(),
            build_agent_config().into(),
            caller.get_own_address()?.to_string(),
        ))
    }

    /// A client of a boundary that works on the client's thread, and so has no address.
    pub fn inline(inline: Inline) -> Self {
        let boundary = inline.get_boundary().clone();
        let agent =
            ureq::Agent::with_parts(build_agent_config(), inline::InlineConnector(inline), DefaultResolver::default());
        Self::connect_to_own(&boundary, agent, "127.0.0.1:0".into())
    }

    fn connect_to_own(boundary: &Arc<Boundary>, agent: ureq::Agent, address: String) -> Self {
        let token = boundary.get_own_token().to_owned();
        Self {
            agent,
            address,
            token,
            checked: Arc::new(().into()),
            own: Some(boundary.clone()),
            catalog: boundary.get_catalog().clone(),
        }
    }

    /// A client of the session that this process runs in, if it runs in one.
    pub fn of_session() -> Result<Option<Self>> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let Some(address) = variable("MUSE_SESSION") else { return Ok(None) };
        Self::at(&address, &variable("MUSE_SESSION_TOKEN").unwrap_or_default()).map(Some)
    }

    /// A client of the session at `address`, which must be on loopback.
    pub fn at(address: &str, token: &str) -> Result<Self> {
        let origin = address.parse::<Url>().map(|url| url.origin().clone());
        match origin.ok().filter(|origin| !origin.tls && origin.host.is_loopback() && !token.is_empty()) {
            Some(origin) => Ok(Self::new(format!("{}:{}", origin.host, origin.port), token.to_owned())),
            None => Err(Error::usage("MUSE_SESSION and MUSE_SESSION_TOKEN are not as `muse exec` sets them")
                .help("pass both on unchanged, or unset both outside a session")),
        }
    }

    fn new(address: String, token: String) -> Self {
        Self {
            agent: build_agent_config().into(),
            address,
            token,
            checked: Arc::default(),
            own: None,
            catalog: Catalog::load_built_in(),
        }
    }

    /// For a program such as git: the boundary as its proxy, login included.
    pub fn proxy_url(&self) -> String {
        format!("http://muse:{}@{}", self.token, self.address)
    }

    /// The certificate that such a program must trust. Only a client of its own boundary has it.
    pub fn ca_pem(&self) -> Option<String> {
        self.own.as_ref().map(|boundary| boundary.get_ca_pem())
    }

    /// Where `target` is for a connector, and the surrogate to present there.
    pub fn access(&self, connector: &str, target: &str) -> Result<wire::Access> {
        self.ask(wire::ACCESS, &wire::Locate { connector: connector.to_owned(), target: target.to_owned() })
    }

    /// Runs one of the endpoint's operations.
    pub fn ask<T: DeserializeOwned>(&self, operation: &str, input: &impl Serialize) -> Result<T> {
        self.check_protocol()?;
        let input = serde_json::to_vec(input).cause(|| "can't write the request")?;
        self.read(self.agent.post(self.url(operation)).header(wire::SESSION, &self.token).send(input))
    }

    /// A session can outlive an upgrade of the binary that its agent runs.
    fn check_protocol(&self) -> Result<()> {
        if self.checked.get().is_some() {
            return Ok(());
        }
        let hello: Value =
            self.read(self.agent.get(self.url(wire::HELLO)).header(wire::SESSION, &self.token).call())?;
        if hello["protocol"] != PROTOCOL {
            let theirs = hello["protocol"].as_u64().map_or("an unknown protocol".into(), |n| format!("protocol {n}"));
            return Err(Error::failed(format!(
                "this session speaks {theirs}, and this muse speaks protocol {PROTOCOL}"
            ))
            .help("muse was replaced while the session ran; end it and run `muse exec` again"));
        }
        self.checked.get_or_init(|| ());
        Ok(())
    }

    pub(super) fn url(&self, operation: &str) -> String {
        format!("http://{}/{operation}", self.address)
    }

    fn read<T: DeserializeOwned>(&self, sent: Result<http::Response<ureq::Body>, ureq::Error>) -> Result<T> {
        let response = Failure::check(sent.map_err(|cause| self.describe_connection_error(&cause))?)?;
        let mut output = Vec::new();
        response.into_body().into_reader().read_to_end(&mut output).cause(|| "the session's answer was cut short")?;
        serde_json::from_slice(&output).cause(|| "the session's answer can't be read")
    }

    pub(super) fn describe_connection_error(&self, cause: &ureq::Error) -> Error {
        let error = Error::failed(format!("can't reach the session at {}: {cause}", self.address));
        if self.own.is_some() { error } else { error.help("if its `muse exec` has ended, unset MUSE_SESSION") }
    }
}

fn build_agent_config() -> ureq::config::Config {
    ureq::Agent::config_builder()
        // The endpoint is on loopback, and redirects are judged one by one in `call`.
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .max_response_header_size(2 * BUFFER_BYTES)
        .input_buffer_size(2 * BUFFER_BYTES)
        .output_buffer_size(BUFFER_BYTES)
        .user_agent(concat!("muse/", env!("CARGO_PKG_VERSION")))
        .build()
}
