//! Lists the operations of a request, with the inspector of its route.

use http::Method;

use super::content::parse_fields;
use super::inspector::Inspector;
use super::names::name_operation;
use super::operation::Operation;
use super::overrides::{self, allows_every_method, is_surely_obeyed, list_overriding_methods, may_be_in_body};
use super::plain::{classify_plain, may_act, needs_fields, speaks_graphql};
use super::registry::get_inspector;
use super::request::{Body, MAX_BODY, Request, matches_all_forms, matches_any_form};
use super::scan::{ScanResult, ScanTarget, is_compressed, scan_body};
use super::{graphql, inference};
use crate::catalog::{Class, Dialect};
use crate::url::{merge_slashes, strip_authority};

/// Each condition is evaluated for each of them. Later operations of one request meet no condition.
const MAX_WITH_FIELDS: usize = 8;

/// How much of the body [`classify_request`] needs.
pub fn get_body_limit(request: &Request) -> usize {
    let inspector = get_inspector(request);
    inspector.get_body_limit(request).unwrap_or_else(|| {
        let needs_body = needs_fields(inspector, request)
            || speaks_graphql(request)
            || may_act(request)
            || inference::is_inference(request)
            || (may_be_in_body(request) && !allows_every_method(request));
        if needs_body { MAX_BODY } else { 0 }
    })
}

/// What the whole body has to be scanned for before [`classify_scanned`].
pub fn get_scan_target(request: &Request) -> Option<ScanTarget> {
    if let Some(inference) = request.connector.kind.inference.as_ref().filter(|_| inference::is_inference(request)) {
        return Some(match inference.dialect {
            Dialect::Typed => ScanTarget::Inference,
            Dialect::Gemini => ScanTarget::GeminiInference,
        });
    }
    overrides::may_be_in_body(request).then_some(ScanTarget::MethodOverride)
}

/// The request's operations. There is always at least one.
///
/// It scans only an uncompressed body that is in memory, so that the calls of a batch take bounded time.
pub fn classify_request(request: &Request, body: Body) -> Vec<Operation> {
    let scan = match get_scan_target(request) {
        None => ScanResult::default(),
        Some(ScanTarget::MethodOverride) if allows_every_method(request) => ScanResult::default(),
        Some(_) if !body.complete || is_compressed(request.headers) => ScanResult::new_unreadable(),
        Some(target) => scan_body(target, request.headers, body.bytes.len() as u64, || body.bytes),
    };
    classify_scanned(request, body, &scan)
}

/// Like [`classify_request`], with the result of scanning the whole body for [`get_scan_target`].
pub fn classify_scanned(request: &Request, body: Body, scan: &ScanResult) -> Vec<Operation> {
    let inspector = get_inspector(request);
    if inspector.has_nested_calls() {
        let mut operations = Vec::new();
        return match inspector
            .visit_calls(request, body, &mut |call, body| operations.extend(classify_call(call, body)))
        {
            Ok(()) => operations,
            Err(reason) => vec![Operation { forbidden: Some(reason), ..Operation::opaque(request) }],
        };
    }
    let mut operations = match inspector.list_operations(request, body) {
        Some(operations) => operations,
        None if speaks_graphql(request) => graphql::list_operations(request, body),
        None => vec![classify_plain(inspector, request, body)],
    };
    let provider_operations = inference::list_inference_operations(request, body, scan);
    if !provider_operations.is_empty() {
        // They have the read's method and path, so the rules about it still apply.
        operations.retain(|operation| operation.class == Class::Write);
        operations.extend(provider_operations);
    }
    apply_overrides(inspector, request, body, scan, &mut operations);
    if !request.connector.kind.operations.is_empty() {
        operations = operations.into_iter().flat_map(|operation| name_operation(request, operation)).collect();
    }
    if let Some(path) = strip_authority(request.path) {
        operations.extend(classify_request(&Request { path, ..*request }, body));
    }
    if let Some(path) = merge_slashes(request.path) {
        operations.extend(classify_request(&Request { path: &path, ..*request }, body));
    }
    let kind = &request.connector.kind;
    for operation in &mut operations {
        let subject = operation.subject();
        let mints = matches_any_form(&kind.mints, &subject) && !matches_all_forms(&kind.mints_except, &subject);
        let may_hide_one =
            || inspector.may_hide_minting(request) || (speaks_graphql(request) && graphql::may_mint(request, body));
        if mints || (operation.opaque && may_hide_one()) {
            (operation.mints, operation.class) = (true, Class::Write);
        }
    }
    operations
}

/// Gives `operations` their fields, where no rule of the connector's has needed them.
pub fn add_fields(request: &Request, body: Body, operations: &mut [Operation]) {
    let inspector = get_inspector(request);
    if !inspector.has_nested_calls() && !needs_fields(inspector, request) {
        let fields = parse_fields(request, body);
        let plain_operations = operations.iter_mut().filter(|operation| !operation.is_graphql());
        plain_operations.take(MAX_WITH_FIELDS).for_each(|operation| operation.fields = fields.clone());
    }
}

/// Google is not known to obey an override inside a batch, so there the POST has to pass too.
pub(super) fn classify_call(call: &Request, body: Body) -> Vec<Operation> {
    let as_written = is_surely_obeyed(call).then(|| classify_plain(get_inspector(call), call, body));
    as_written.into_iter().chain(classify_request(call, body)).collect()
}

/// Adds the operation that a server which obeys a method override would run.
fn apply_overrides(
    inspector: &dyn Inspector,
    request: &Request,
    body: Body,
    scan: &ScanResult,
    operations: &mut Vec<Operation>,
) {
    // With a method of its own, so that no rule about the request's method permits it.
    let unknown = || Operation { method: "?".into(), ..Operation::opaque(request) };
    let mut names = list_overriding_methods(request.url, request.headers);
    if may_be_in_body(request) {
        names.extend(scan.methods.iter().cloned());
        // Google lets the query replace the Content-Type that the scan went by.
        let is_type_replaced = !body.is_empty() && request.url.fields().any(|(name, _)| name == "$ct");
        if scan.is_unreadable || is_type_replaced {
            operations.push(unknown());
        }
    }
    let Some(first) = names.first() else { return };
    let method = Method::from_bytes(first.trim().to_ascii_uppercase().as_bytes()).ok();
    match method.filter(|_| names.iter().all(|name| name.eq_ignore_ascii_case(first))) {
        None => operations.push(unknown()),
        Some(method) if method == request.method || inspector.is_rpc() => {}
        Some(method) => {
            if is_surely_obeyed(request) {
                operations.retain(|operation| operation.opaque);
            }
            operations.push(classify_plain(inspector, &Request { method: &method, ..*request }, body));
        }
    }
}
