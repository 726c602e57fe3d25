//! Inference that makes the provider act outside its own service: one write for each kind of action.

use super::content::parse_fields;
use super::operation::{Operation, create_unknown_fields};
use super::plain::needs_fields;
use super::registry::get_inspector;
use super::request::{Body, Request};
use super::scan::ScanResult;
use crate::catalog::Class;
use crate::catalog::get_tool_operation_name;
use crate::pattern::{Fields, Pattern, Subject};

/// With any method, since an override may name POST.
pub(super) fn is_inference(request: &Request) -> bool {
    request.connector.kind.inference.as_ref().is_some_and(|inference| matches_path(&inference.requests, request))
}

/// Whether the client's messages on this WebSocket are inference requests.
pub fn is_inference_socket(handshake: &Request) -> bool {
    let kind = &handshake.connector.kind;
    kind.inference.is_some() && matches_path(&kind.sockets, handshake)
}

fn matches_path(patterns: &[Pattern], request: &Request) -> bool {
    let no_fields = Fields::default();
    let subject = Subject::new(request.method.as_str(), request.path, None, &no_fields);
    patterns.iter().any(|pattern| pattern.concerns(&subject))
}

/// The operations for what `scan` found. Plain inference has none.
pub fn list_inference_operations(request: &Request, body: Body, scan: &ScanResult) -> Vec<Operation> {
    let Some(inference) = &request.connector.kind.inference else { return Vec::new() };
    let action_names = scan.actions.iter().map(|action| action.get_operation_name().to_owned());
    let tool_names = scan.tool_types.iter().filter_map(|tool_type| get_tool_operation_name(inference, tool_type));
    let mut names: Vec<_> = action_names.chain(tool_names).collect();
    names.sort();
    names.dedup();
    let has_conditions = !names.is_empty() && needs_fields(get_inspector(request), request);
    let fields = if has_conditions { parse_fields(request, body) } else { Fields::default() };
    let create_operation = |name: String| {
        let mut operation = Operation { fields: fields.clone(), ..Operation::named(request, name, Class::Write) };
        let is_listed = |rule: &Pattern| rule.is_named() && rule.matches_all_forms(&operation.subject());
        operation.class = Class::read_if(request.connector.policy.reads.iter().any(is_listed));
        operation
    };
    let unreadable =
        scan.is_unreadable.then(|| Operation { fields: create_unknown_fields(), ..Operation::opaque(request) });
    names.into_iter().map(create_operation).chain(unreadable).collect()
}
