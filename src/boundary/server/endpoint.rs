//! The session endpoint, through which muse's own commands use a boundary.

use std::sync::Arc;

use http::{Request, Response};
use hyper::body::Incoming;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::state::{Caller, Server};
use crate::boundary::authenticator::ClientRole;
use crate::boundary::body::RequestBody;
use crate::boundary::denials::render_denial;
use crate::boundary::incoming::IncomingRequest;
use crate::boundary::pipeline::Pipeline;
use crate::boundary::response::Body;
use crate::boundary::wire::{self, PROTOCOL};
use crate::error::{Error, Result};
use crate::protocol::Head;
use crate::sentinel::{BodySource, Denial, Explanation, explain_request, run_blocking};
use crate::url::Url;
use crate::vault::create_unknown_connector_error;

const MAX_INPUT: usize = 1 << 20;
/// It carries a body to classify, as a list of numbers.
const MAX_EXPLAIN_INPUT: usize = 32 << 20;

pub async fn handle_request(server: Arc<Server>, request: Request<Incoming>) -> Response<Body> {
    let token = request.headers().get(wire::SESSION);
    let Some(role) = token.and_then(|token| server.boundary.authenticator.authenticate_token(token.as_bytes())) else {
        return render_denial(&Denial::from_missing_login("the session's token is missing or wrong"));
    };
    let caller = Caller::new(server, role == ClientRole::Agent);
    let operation = request.uri().path().trim_start_matches('/').to_owned();
    let answered = match operation.as_str() {
        wire::CALL => forward_call(&caller.get_boundary().pipeline, request).await,
        _ => run_operation(caller, operation, request).await.map(|output| Response::new(output.into())),
    };
    answered.unwrap_or_else(|error| render_denial(&error.into()))
}

async fn forward_call(pipeline: &Pipeline, request: Request<Incoming>) -> Result<Response<Body>> {
    let url = request.headers().get(wire::URL).and_then(|url| url.to_str().ok()).unwrap_or_default();
    let url = url.parse().map_err(create_url_error)?;
    Ok(pipeline.handle_request(IncomingRequest::from_call(url, request)).await)
}

async fn run_operation(caller: Caller, operation: String, request: Request<Incoming>) -> Result<String> {
    if operation == wire::HELLO {
        return Ok(json!({ "protocol": PROTOCOL, "session": caller.get_boundary().get_id() }).to_string());
    }
    let limit = if operation == wire::EXPLAIN { MAX_EXPLAIN_INPUT } else { MAX_INPUT };
    let mut body = RequestBody::from_incoming(request.into_body());
    body.set_budget(&caller.get_boundary().pipeline.body_budget);
    body.read_prefix(limit).await.map_err(|denial| Error::usage(denial.reason))?;
    if body.get_prefix().bytes.len() > limit {
        return Err(Error::usage(format!("the request to the session is over {} MiB", limit >> 20)));
    }
    match operation.as_str() {
        wire::ACCESS => Ok(json!(resolve_access(&caller, parse_input(body.get_prefix().bytes)?)?).to_string()),
        wire::EXPLAIN => {
            Ok(json!(explain_call(&caller.get_boundary().pipeline, parse_input(body.get_prefix().bytes)?).await?)
                .to_string())
        }
        _ => {
            run_blocking(move || (caller.server.endpoint)(&caller, &operation, parse_input(body.get_prefix().bytes)?))
                .await
        }
    }
}

fn resolve_access(caller: &Caller, wire::Locate { connector: name, target }: wire::Locate) -> Result<wire::Access> {
    let snapshot = caller.get_boundary().load_snapshot()?;
    let connector = snapshot.routes.find_connector(&name).filter(|connector| !(connector.private && caller.is_agent));
    let connector = connector.ok_or_else(|| create_unknown_connector_error(&name, &snapshot.applied))?;
    let is_whole = target.split_once("://").is_some_and(|(scheme, _)| scheme.bytes().all(|b| b.is_ascii_alphabetic()));
    let url: Url =
        if is_whole { target.parse() } else { connector.resolve_target(&target) }.map_err(create_url_error)?;
    let (kind, is_own) = (connector.kind.name.clone(), connector.find_route(&url).is_some());
    Ok(wire::Access {
        kind,
        default_headers: connector.kind.default_headers.clone(),
        url,
        is_own,
        surrogate: caller.get_boundary().pipeline.snapshots.derive_surrogate(&snapshot, connector),
    })
}

async fn explain_call(pipeline: &Pipeline, input: wire::Explain) -> Result<Explanation> {
    let snapshot = pipeline.snapshots.load_current()?;
    let method = input.method.parse().map_err(|_| Error::usage("that is not an HTTP method"))?;
    let url = input.url.parse().map_err(create_url_error)?;
    let find_connector = |name: &str| {
        let connector = snapshot.routes.find_connector(name).filter(|connector| !connector.private);
        connector.ok_or_else(|| create_unknown_connector_error(name, &snapshot.applied))
    };
    let owner = input.connector.as_deref().map(find_connector).transpose()?;
    let head = Head { method, url, headers: wire::parse_headers(&input.headers)? };
    let mut body = RequestBody::from_bytes(input.body);
    body.known_scans = input.scans;
    Ok(explain_request(&pipeline.sentinel, &snapshot.policy, owner, head, &mut body).await)
}

fn create_url_error(invalid: crate::url::Invalid) -> Error {
    Error::usage(format!("can't use that URL: {invalid}"))
}

fn parse_input<T: DeserializeOwned>(input: &[u8]) -> Result<T> {
    serde_json::from_slice(input).map_err(|cause| Error::usage(format!("can't read the request: {cause}")))
}
