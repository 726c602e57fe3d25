//! Selects the protocol of a request to an AWS service.

use super::denial::render_error;
use super::operation::{AMBIGUOUS_OPERATION, Rejection, build_unknown_operation};
use super::rest::classify_rest;
use super::rpc::{TARGET_HEADER, classify_rpc, is_action_key};
use super::s3::list_s3_operations;
use crate::connector::aws::AwsTarget;
use crate::credential::{CLIENT_SCOPE_HEADER, PAYLOAD_HASH_HEADER};
use crate::protocol::content::form;
use crate::protocol::inspector::{CredentialLocation, DenialText, Inspector, RenderedDenial};
use crate::protocol::operation::Operation;
use crate::protocol::request::{Body, MAX_BODY, Request};

pub struct AwsInspector;

impl Inspector for AwsInspector {
    fn get_credential_location(&self) -> CredentialLocation {
        CredentialLocation::Header
    }

    fn get_body_limit(&self, request: &Request) -> Option<usize> {
        Some(if resolve_target(request).is_none_or(|target| target.service.is_s3()) { 0 } else { MAX_BODY })
    }

    fn list_operations(&self, request: &Request, body: Body) -> Option<Vec<Operation>> {
        let reject = |reason| vec![Operation { forbidden: Some(reason), ..Operation::opaque(request) }];
        Some(classify_request(request, body).unwrap_or_else(reject))
    }

    fn supplies_fields(&self) -> bool {
        true
    }

    /// muse's own clients don't sign, and parse muse's own error.
    fn render_denial(&self, request: &Request, _body: Body, denial: &DenialText) -> Option<RenderedDenial> {
        let target = resolve_target(request).filter(|_| request.headers.contains_key(CLIENT_SCOPE_HEADER))?;
        Some(render_error(request, &target, denial))
    }
}

fn resolve_target<'a>(request: &Request<'a>) -> Option<AwsTarget<'a>> {
    request.route.aws.as_ref()?.resolve_target(request.url, request.headers)
}

fn classify_request(request: &Request, body: Body) -> Result<Vec<Operation>, Rejection> {
    let target =
        resolve_target(request).ok_or("it is signed for a service that is not in the connector's `services`")?;
    if request.headers.get_all(PAYLOAD_HASH_HEADER).iter().any(|mode| mode.as_bytes().starts_with(b"STREAMING-AWS4")) {
        return Err("each chunk of its body is signed with the surrogate key; turn off chunk signing in the client");
    }
    let (has_target, has_rpc) =
        (request.headers.contains_key(TARGET_HEADER), target.apis.iter().any(|api| !api.is_rest()));
    if has_target {
        return if has_rpc { Ok(vec![classify_rpc(request, &target, body)?]) } else { Err(AMBIGUOUS_OPERATION) };
    }
    if target.service.is_s3() {
        return Ok(list_s3_operations(request, &target));
    }
    let names_action = || form(request.url.query().unwrap_or_default().as_bytes()).any(|(key, _)| is_action_key(&key));
    let operation = match classify_rest(request, &target, body)? {
        Some(operation) => operation,
        None if has_rpc => classify_rpc(request, &target, body)?,
        None if names_action() => return Err(AMBIGUOUS_OPERATION),
        None => build_unknown_operation(request, target.service),
    };
    Ok(vec![operation])
}
