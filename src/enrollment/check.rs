//! Asks a service whether it accepts a credential.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use serde_json::Value;

use super::aws_identity::{find_identity_url, parse_identity_response};
use super::mcp::{ToolReview, review_tools, verify_server};
use crate::boundary::{Boundary, Code, Options, Running, oauth};
use crate::catalog::Identity;
use crate::client::{Call, Client, Failure};
use crate::config::Verdict;
use crate::connector::Connector;
use crate::credential::Scheme;
use crate::credential::token_source::Minting;
use crate::error::{Error, Result};
use crate::text::clip;
use crate::vault::Slot;

/// Leaves time for a refresh and for the call itself.
const CHECK_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_RESPONSE_BYTES: usize = 1024 * 1024;
const NO_IDENTITY: &str = "muse knows no harmless call to check it with";

pub enum Verification {
    /// With the account, where the service names it.
    Accepted(Option<String>),
    /// With the reason.
    Skipped(&'static str),
}

enum IdentityResponse {
    Accepted(Option<String>),
    Rejected { status: StatusCode, reason: String },
}

pub struct Verifier {
    client: Client,
    running: Running,
}

impl Verifier {
    /// The person who typed the command needn't also approve its read. Deny rules still hold.
    pub fn build_boundary_options<'a>(slots: impl IntoIterator<Item = &'a Slot>) -> Options {
        let asks = |it: &&Connector| !it.private && (it.policy.read == Verdict::Ask || !it.policy.ask.is_empty());
        let connectors = slots.into_iter().filter_map(|slot| slot.connector.as_ref()).filter(asks);
        let grant = |connector: &Connector| (connector.name.clone(), "* /**".parse().expect("it is a pattern"));
        Options { grants: connectors.map(grant).collect(), lists_denied_tools: true, ..Options::default() }
    }

    pub fn start(boundary: Arc<Boundary>) -> Result<Self> {
        let running = crate::session::start_boundary(boundary, Vec::new())?;
        Ok(Self { client: Client::own(&running.create_caller())?, running })
    }

    pub fn verify_credential(&self, slot: &Slot) -> Result<Verification> {
        let Some(connector) = slot.connector.as_ref().filter(|connector| !connector.private) else {
            return Ok(Verification::Skipped("it is an integration's own, and shows its worth when that runs"));
        };
        let before = self.running.get_boundary().load_snapshot()?;
        if connector.is_mcp() {
            return Ok(self.verify_mcp_server(connector)?.0);
        }
        let refreshes = before.applied.get_credential(connector).is_some_and(|credential| credential.oauth.is_some());
        let renew = || oauth::renew_token(&self.running, &before, connector);
        // A minted token names no account, so the key's own identity is shown.
        let key_grant = before.applied.get_credential(connector).and_then(|credential| credential.get_key_grant());
        let key_identity = key_grant.zip(connector.minting.as_ref()).map(|(oauth, minting)| match minting {
            Minting::GithubApp(_) => minting.format_binding_id(),
            Minting::ServiceAccount(claims) => claims.subject.clone().unwrap_or_else(|| oauth.client_id.clone()),
        });
        let aws_identity = find_identity_url(connector).map(|path| Identity { path, ..Identity::default() });
        let kind_identity = connector.kind.identity.as_ref().filter(|it| !(it.cloud_only && connector.self_hosted));
        let Some(identity) = aws_identity.as_ref().or(kind_identity) else {
            return if refreshes {
                renew().map(|()| Verification::Accepted(key_identity))
            } else {
                Ok(Verification::Skipped(NO_IDENTITY))
            };
        };
        let mut identity_response = self.request_identity(connector, identity, &identity.path);
        if let Ok(IdentityResponse::Rejected { status, .. }) = identity_response {
            if refreshes && (status == StatusCode::UNAUTHORIZED || status.is_success()) {
                renew()?;
                identity_response = self.request_identity(connector, identity, &identity.path);
            } else if let Some(fallback) = identity.fallback.as_ref().filter(|_| status == StatusCode::FORBIDDEN) {
                identity_response = self.request_identity(connector, identity, fallback);
            }
        }
        match identity_response {
            Ok(IdentityResponse::Accepted(account)) => Ok(Verification::Accepted(account.or(key_identity))),
            Ok(IdentityResponse::Rejected { status, reason }) if status.is_server_error() || status.as_u16() == 429 => {
                Err(Error::failed(reason).help("try again later"))
            }
            Ok(IdentityResponse::Rejected { reason, .. }) => Err(Error::failed(reason)),
            Err(failure) => interpret_failure(connector, failure),
        }
    }

    /// Listing the tools is the check.
    pub fn verify_mcp_server(&self, connector: &Connector) -> Result<(Verification, Option<ToolReview>)> {
        match verify_server(&self.client, &self.running.get_boundary().load_snapshot()?.applied, connector) {
            Ok(listing) => {
                let review = review_tools(&self.running, connector, listing.tools)?;
                Ok((Verification::Accepted(listing.server_name), Some(review)))
            }
            Err(failure) => Ok((interpret_failure(connector, failure)?, None)),
        }
    }

    fn request_identity(
        &self,
        connector: &Connector,
        identity: &Identity,
        path: &str,
    ) -> Result<IdentityResponse, Failure> {
        let mut call = Call { timeout: Some(CHECK_TIMEOUT), ..Call::new(&connector.name, Method::GET, path) };
        if let Some(body) = &identity.body {
            (call.method, call.body) = (Method::POST, crate::client::Payload::Bytes(body.clone().into()));
            call.headers.insert(http::header::CONTENT_TYPE, http::HeaderValue::from_static("application/json"));
        }
        let mut response = call.send(&self.client)?;
        let bytes = response.bytes(MAX_RESPONSE_BYTES)?;
        let (status, host) = (response.status, response.url.origin().authority());
        if connector.scheme == Scheme::SigV4 {
            return Ok(match parse_identity_response(status, &String::from_utf8_lossy(&bytes)) {
                Ok(arn) => IdentityResponse::Accepted(arn.map(|arn| clip(arn, 300).into_owned())),
                Err(error) => {
                    IdentityResponse::Rejected { status, reason: format!("{host} answered {}", clip(&error, 300)) }
                }
            });
        }
        let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let join_fields = |pointers: &mut dyn Iterator<Item = &str>| {
            let found = pointers.filter_map(|pointer| body.pointer(pointer)?.as_str());
            Some(clip(&found.collect::<Vec<_>>().join(", "), 300).into_owned()).filter(|text| !text.is_empty())
        };
        let has_succeeded =
            status.is_success() && connector.kind.success_field.as_ref().is_none_or(|field| body[field] == true);
        if has_succeeded || (identity.expects_not_found && status == StatusCode::NOT_FOUND) {
            return Ok(IdentityResponse::Accepted(join_fields(&mut identity.account.iter().map(String::as_str))));
        }
        let reason = match join_fields(&mut ["/error", "/error/message", "/error/detail", "/message"].into_iter()) {
            Some(message) if status.is_success() => format!("{host} answered {message}"),
            Some(message) => format!("{host} answered {status}: {message}"),
            None if status.is_success() => format!("{host} answered with something unexpected"),
            None => format!("{host} answered {status}"),
        };
        Ok(IdentityResponse::Rejected { status, reason })
    }
}

fn interpret_failure(connector: &Connector, failure: Failure) -> Result<Verification> {
    match failure.code {
        Some(Code::Denied) if connector.policy.read == Verdict::Deny => {
            Ok(Verification::Skipped("its policy denies reads"))
        }
        Some(Code::Upstream) | None if failure.error.help.is_none() => {
            Err(failure.error.help("check the network, and try again"))
        }
        _ => Err(failure.error),
    }
}
