//! The protocols in which the method, the path and the query select the operation.

use percent_encoding::percent_decode_str;

use super::operation::{AMBIGUOUS_OPERATION, Rejection, build_operation};
use super::rpc::{FORM_TYPE, has_media_type, is_action_key};
use crate::catalog::aws::{OperationClass, ServiceOperation};
use crate::connector::aws::AwsTarget;
use crate::protocol::content::{form, parse_fields};
use crate::protocol::operation::Operation;
use crate::protocol::request::{Body, Request};

/// `None` if no REST operation has the request's method and path.
pub fn classify_rest(request: &Request, target: &AwsTarget, body: Body) -> Result<Option<Operation>, Rejection> {
    // These services ignore empty segments, as their signatures do.
    let segments: Vec<_> = request.path.split('/').filter(|segment| !segment.is_empty()).collect();
    let rows = target.apis.iter().flat_map(|api| &api.operations).filter(|row| has_required_inputs(request, row));
    let matches = rows.filter_map(|row| Some((row, match_template(row.path_template, &segments)?)));
    // As in Smithy's routing, the first literal segment wins over a label.
    let best = matches.max_by_key(|(row, _)| {
        let is_literal =
            row.path_template.split('/').filter(|part| !part.is_empty()).map(|part| !part.starts_with('{'));
        (is_literal.collect::<Vec<_>>(), count_required_inputs(row), row.class != OperationClass::Read)
    });
    let Some((row, labels)) = best else { return Ok(None) };
    let mut query = form(request.url.query().unwrap_or_default().as_bytes());
    let names_another = query.any(|(key, _)| is_action_key(&key) && !row.list_query_keys().any(|own| own == key))
        || (has_media_type(request, FORM_TYPE) && form(body.bytes).any(|(key, _)| is_action_key(&key)));
    if names_another {
        return Err(AMBIGUOUS_OPERATION);
    }
    let mut fields = parse_fields(request, body);
    fields.add_place(labels);
    Ok(Some(build_operation(request, target.service, row, fields)))
}

/// Whether the request has the method of `row`, and each query parameter and header that `row` requires.
pub fn has_required_inputs(request: &Request, row: &ServiceOperation) -> bool {
    let has_parameter = |(key, expected): (&str, Option<&str>)| {
        request.url.fields().any(|(name, value)| name == key && expected.is_none_or(|expected| expected == value))
    };
    request.method == row.method
        && row.list_required_query().all(has_parameter)
        && row.list_required_headers().all(|name| request.headers.contains_key(name))
}

pub fn count_required_inputs(row: &ServiceOperation) -> usize {
    row.list_required_query().count() + row.list_required_headers().count()
}

/// The name and the decoded value of each label.
fn match_template(template: &str, mut segments: &[&str]) -> Option<Vec<(String, Option<String>)>> {
    let parts: Vec<_> = template.split('/').filter(|part| !part.is_empty()).collect();
    let surplus_count = segments.len().checked_sub(parts.len())?;
    let mut labels = Vec::new();
    for part in parts {
        let (matched, rest) = segments.split_at_checked(if part.ends_with("+}") { 1 + surplus_count } else { 1 })?;
        match part.strip_prefix('{') {
            Some(label) => {
                labels.push((label.trim_end_matches(['+', '}']).to_owned(), decode_text(&matched.join("/"))))
            }
            None if decode_text(matched[0]).as_deref() == Some(part) => {}
            None => return None,
        }
        segments = rest;
    }
    segments.is_empty().then_some(labels)
}

/// `None` unless the decoded bytes are UTF-8.
pub fn decode_text(encoded: &str) -> Option<String> {
    percent_decode_str(encoded).decode_utf8().ok().map(String::from)
}
