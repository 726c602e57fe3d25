//! The protocols that name their operation: JSON in a header, CBOR in the path, and query in a parameter.
//!
//! One host may serve all three, so a request that has the marks of two is rejected.

use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderName, Method};

use super::operation::{AMBIGUOUS_OPERATION, Rejection, build_operation, build_unknown_operation};
use crate::catalog::Class;
use crate::catalog::aws::OperationClass;
use crate::connector::aws::AwsTarget;
use crate::protocol::content::{form, parse_fields};
use crate::protocol::operation::Operation;
use crate::protocol::request::{Body, Request, matches_all_forms};

pub const TARGET_HEADER: HeaderName = HeaderName::from_static("x-amz-target");
pub const FORM_TYPE: &str = "application/x-www-form-urlencoded";
pub const CBOR_TYPE: &str = "application/cbor";

pub fn classify_rpc(request: &Request, target: &AwsTarget, body: Body) -> Result<Operation, Rejection> {
    let (protocol, name) = if request.headers.contains_key(TARGET_HEADER) {
        (Some("json"), parse_json_name(request))
    } else if has_media_type(request, CBOR_TYPE) {
        (Some("cbor"), parse_cbor_name(request))
    } else if !body.complete || request.headers.contains_key(CONTENT_ENCODING) {
        return Ok(Operation { mints: true, ..build_unknown_operation(request, target.service) });
    } else {
        // SQS still serves this protocol, though its model no longer lists it.
        (None, parse_query_name(request, target, body))
    };
    let is_identifier =
        |name: &String| (1..=128).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_served = protocol.is_none_or(|protocol| target.apis.iter().any(|api| api.has_protocol(protocol)));
    let name = name.filter(|name| is_served && is_identifier(name)).ok_or(AMBIGUOUS_OPERATION)?;

    let fields = parse_fields(request, body);
    let rows = target.apis.iter().filter(|api| !api.is_rest()).flat_map(|api| &api.operations);
    // A server may ignore case. Of two APIs on one host, either may get the request.
    let strictest = rows.filter(|row| row.name.eq_ignore_ascii_case(&name)).max_by_key(|row| match row.class {
        OperationClass::Read => 0,
        OperationClass::SecretIf(_) => 1,
        OperationClass::Write => 2,
        OperationClass::Secret => 3,
    });
    if let Some(row) = strictest {
        return Ok(build_operation(request, target.service, row, fields));
    }
    let operation = Operation::named(request, format!("{}:{name}", target.service.name), Class::Write);
    let operation = Operation { fields, ..operation };
    let is_read = matches_all_forms(&request.connector.policy.reads, &operation.subject());
    Ok(Operation { class: Class::read_if(is_read), ..operation })
}

/// Whether a query or form parameter with this `key` selects the operation.
pub fn is_action_key(key: &str) -> bool {
    ["action", "operation"].iter().any(|known| key.trim().eq_ignore_ascii_case(known))
}

/// Whether the request has one Content-Type, which starts with `prefix`.
pub fn has_media_type(request: &Request, prefix: &str) -> bool {
    let mut values = request.headers.get_all(CONTENT_TYPE).iter();
    values.next().is_some_and(|value| value.as_bytes().starts_with(prefix.as_bytes())) && values.next().is_none()
}

fn is_post_without_query(request: &Request) -> bool {
    request.method == Method::POST && request.url.query().is_none_or(str::is_empty)
}

fn parse_json_name(request: &Request) -> Option<String> {
    let mut values = request.headers.get_all(TARGET_HEADER).iter();
    let (prefix, name) = values.next()?.to_str().ok()?.rsplit_once('.')?;
    let is_well_formed = values.next().is_none()
        && prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        && is_post_without_query(request)
        && request.path == "/"
        && has_media_type(request, "application/x-amz-json-");
    is_well_formed.then(|| name.to_owned())
}

fn parse_cbor_name(request: &Request) -> Option<String> {
    match request.path.split('/').collect::<Vec<_>>()[..] {
        ["", "service", _, "operation", name] if is_post_without_query(request) => Some(name.to_owned()),
        _ => None,
    }
}

fn parse_query_name(request: &Request, target: &AwsTarget, body: Body) -> Option<String> {
    let is_queue_url = target.service.name == "sqs" && request.path.matches('/').count() == 2;
    let has_form = request.method == Method::POST && has_media_type(request, FORM_TYPE);
    let is_well_formed = (request.path == "/" || (is_queue_url && !request.connector.self_hosted))
        && (has_form || (body.is_empty() && matches!(*request.method, Method::GET | Method::POST)));
    let parameters = form(request.url.query().unwrap_or_default().as_bytes()).chain(form(body.bytes));
    let mut actions = parameters.filter(|(key, _)| is_action_key(key));
    let (key, name) = actions.next()?;
    name.filter(|_| is_well_formed && key == "Action" && actions.next().is_none())
}
